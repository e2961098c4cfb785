package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Tree says how to show a workflow's nodes.
type Tree struct {
	Style
	// Wide adds each step's host.
	Wide bool
	// Keep, if set, picks the nodes to show. Those that contain them are shown too.
	Keep func(*landfallv1.Node) bool

	// brief leaves out templates and pods, so that messages fit on a screen.
	brief bool
}

// family lists the nodes that each node contains, oldest first. The roots are under "".
type family map[string][]*landfallv1.Node

func familyOf(nodes client.Nodes) family {
	f := family{}
	for _, node := range nodes.InOrder() {
		f[node.GetParentId()] = append(f[node.GetParentId()], node)
	}
	return f
}

// branch is a node to show, with those to show under it.
type branch struct {
	node  *landfallv1.Node
	twigs []branch
}

func (t Tree) branches(f family, parentID string) []branch {
	var branches []branch
	for _, node := range f[parentID] {
		twigs := t.branches(f, node.GetId())
		switch {
		case node.GetType() == landfallv1.NodeType_NODE_TYPE_STEP_GROUP && len(twigs) > 0:
			// A group's name is only a number, so its steps stand in its place.
			branches = append(branches, twigs...)
		case len(twigs) > 0 || t.Keep == nil || t.Keep(node):
			branches = append(branches, branch{node, twigs})
		}
	}
	return branches
}

// row is a node with the lines that lead to it.
type row struct {
	node  *landfallv1.Node
	guide string
}

func (t Tree) rows(nodes client.Nodes) []row {
	var rows []row
	for _, root := range t.branches(familyOf(nodes), "") {
		rows = t.descend(append(rows, row{node: root.node}), root.twigs, "")
	}
	return rows
}

func (t Tree) descend(rows []row, branches []branch, indent string) []row {
	for i, b := range branches {
		guide, below := t.pick("├─", "|-"), t.pick("│ ", "| ")
		if i == len(branches)-1 {
			guide, below = t.pick("└─", "`-"), "  "
		}
		rows = t.descend(append(rows, row{b.node, indent + guide}), b.twigs, indent+below)
	}
	return rows
}

// lines draws the tree under a heading, in at most height lines.
func (t Tree) lines(nodes client.Nodes, now time.Time, height int) []line {
	rows := t.rows(nodes)
	if len(rows) == 0 {
		return nil
	}
	all := len(rows)
	if all >= height {
		rows = mostTelling(rows, max(height-2, 0))
	}
	grid := [][]line{t.columns(plain("STEP"), "TEMPLATE", "POD", "DURATION", "HOST", "MESSAGE")}
	for _, r := range rows {
		grid = append(grid, t.cells(r, now))
	}
	lines := table(grid)
	if len(rows) < all {
		lines = append(lines, line{{fmt.Sprintf("and %d more", all-len(rows)), faint}})
	}
	return lines
}

func (t Tree) cells(r row, now time.Time) []line {
	node, m := r.node, markOf(r.node)
	step := line{{r.guide, faint}, {t.pick(m.symbol, m.ascii), m.color}, {text: " " + Clean(node.GetDisplayName())}}
	var attempt *landfallv1.Attempt
	if attempts := node.GetAttempts(); len(attempts) > 0 {
		attempt = attempts[len(attempts)-1]
	}
	return t.columns(step, templateOf(node), podOf(attempt),
		elapsed(node.GetStartedAt(), node.GetFinishedAt(), now), attempt.GetHostNodeName(),
		remark(node, notable))
}

// podOf gives the name that an attempt's logs go by, and the pod that it ran in if that was another's.
func podOf(attempt *landfallv1.Attempt) string {
	if shared := attempt.GetSharedPodName(); shared != "" && shared != attempt.GetPodName() {
		return attempt.GetPodName() + " (in " + shared + ")"
	}
	return attempt.GetPodName()
}

// templateOf names a template of a stored one as argo does: STORED/TEMPLATE.
func templateOf(node *landfallv1.Node) string {
	if node.GetByReference() {
		return node.GetTemplateSource().GetName() + "/" + node.GetTemplateName()
	}
	return node.GetTemplateName()
}

// remark is what there is to say of a node beside its phase.
func remark(node *landfallv1.Node, describe func(*landfallv1.Wait) string) string {
	return cmp.Or(node.GetMessage(), describe(node.GetWait()), activity(node))
}

// activity says what sets a node apart from a plain step of its phase.
func activity(node *landfallv1.Node) string {
	switch {
	case node.GetDaemoned():
		return "the daemon is ready"
	case node.GetMemoization().GetHit():
		return "taken from the cache " + node.GetMemoization().GetCache()
	case node.GetRerunReason() != "":
		return "not carried over: " + node.GetRerunReason()
	case node.GetPhase() == landfallv1.Phase_PHASE_RUNNING:
		return argojson.Progress(node.GetProgress())
	}
	return ""
}

func (t Tree) columns(step line, template, pod, duration, host, message string) []line {
	switch {
	case t.brief:
		return append([]line{step}, cells(duration, message)...)
	case t.Wide:
		return append([]line{step}, cells(template, pod, duration, host, message)...)
	}
	return append([]line{step}, cells(template, pod, duration, message)...)
}

// notable says why something waits, unless it is simply at work.
func notable(wait *landfallv1.Wait) string {
	reason := wait.GetReason()
	if reason == landfallv1.WaitReason_WAIT_REASON_CHILDREN || reason == landfallv1.WaitReason_WAIT_REASON_COMMAND {
		return ""
	}
	return wait.GetMessage()
}

// mostTelling keeps count rows, in their order: the running first, then the failed, the next to
// start, and the newest of the rest.
func mostTelling(rows []row, count int) []row {
	rank := func(i int) (class, place int) {
		switch phase := rows[i].node.GetPhase(); {
		case phase == landfallv1.Phase_PHASE_RUNNING:
			return 0, i
		case client.EndedBadly(phase):
			return 1, i
		case !client.Ended(phase):
			return 2, i
		}
		return 3, -i
	}
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		classA, placeA := rank(a)
		classB, placeB := rank(b)
		return cmp.Or(classA-classB, placeA-placeB)
	})
	kept := make([]row, count)
	for i, index := range slices.Sorted(slices.Values(order[:count])) {
		kept[i] = rows[index]
	}
	return kept
}
