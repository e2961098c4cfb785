package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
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

// branch is a node to show, with those to show under it.
type branch struct {
	node  *landfallv1.Node
	below []branch
}

// branches gives what to show under a node.
func (t Tree) branches(children map[string][]*landfallv1.Node, parentID string) []branch {
	var branches []branch
	for _, node := range children[parentID] {
		below := t.branches(children, node.GetId())
		switch {
		case node.GetType() == landfallv1.NodeType_NODE_TYPE_STEP_GROUP && len(below) > 0:
			// A group's name is only a number, so its steps stand in its place.
			branches = append(branches, below...)
		case len(below) > 0 || t.Keep == nil || t.Keep(node):
			branches = append(branches, branch{node, below})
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
	children := map[string][]*landfallv1.Node{} // The roots are under "".
	for _, node := range nodes.InOrder() {
		children[node.GetParentId()] = append(children[node.GetParentId()], node)
	}
	var rows []row
	for _, root := range t.branches(children, "") {
		rows = t.descend(append(rows, row{node: root.node}), root.below, "")
	}
	return rows
}

func (t Tree) descend(rows []row, branches []branch, indent string) []row {
	for i, b := range branches {
		guide, continued := t.pick("├─", "|-"), t.pick("│ ", "| ")
		if i == len(branches)-1 {
			guide, continued = t.pick("└─", "`-"), "  "
		}
		rows = t.descend(append(rows, row{b.node, indent + guide}), b.below, indent+continued)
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
		rows = mostRelevant(rows, max(height-2, 0))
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
	node, ic := r.node, iconOf(r.node)
	step := line{{r.guide, faint}, {t.pick(ic.symbol, ic.ascii), ic.color}, {text: " " + Clean(node.GetDisplayName())}}
	attempt := explain.LastAttempt(node)
	return t.columns(step, templateOf(node), podOf(attempt),
		elapsed(node.GetStartedAt(), node.GetFinishedAt(), now), attempt.GetHostNodeName(),
		nodeMessage(node, waitMessage))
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

// nodeMessage is what there is to say of a node beside its phase.
func nodeMessage(node *landfallv1.Node, describe func(*landfallv1.Wait) string) string {
	message := cmp.Or(node.GetMessage(), describe(node.GetWait()), activity(node))
	if note := node.GetResumeNote(); note != "" && message != "" {
		return message + " (" + note + ")"
	}
	return cmp.Or(message, node.GetResumeNote())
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

// waitMessage says why something waits, unless it is simply at work.
func waitMessage(wait *landfallv1.Wait) string {
	reason := wait.GetReason()
	// A lookup takes milliseconds, and is often for something that need not exist, such as the ConfigMap artifact-repositories.
	if reason == landfallv1.WaitReason_WAIT_REASON_LOOKUP && time.Since(wait.GetSince().AsTime()) < slowLookup {
		return ""
	}
	if reason == landfallv1.WaitReason_WAIT_REASON_CHILDREN || reason == landfallv1.WaitReason_WAIT_REASON_COMMAND {
		return ""
	}
	return wait.GetMessage()
}

// mostRelevant keeps count rows, in their order: the running first, then the failed, the next to
// start, and the newest of the rest.
func mostRelevant(rows []row, count int) (kept []row) {
	var running, failed, waiting, rest []int
	for i, r := range rows {
		switch phase := r.node.GetPhase(); {
		case phase == landfallv1.Phase_PHASE_RUNNING:
			running = append(running, i)
		case client.EndedBadly(phase):
			failed = append(failed, i)
		case !client.Ended(phase):
			waiting = append(waiting, i)
		default:
			rest = append(rest, i)
		}
	}
	slices.Reverse(rest)
	for _, i := range slices.Sorted(slices.Values(slices.Concat(running, failed, waiting, rest)[:count])) {
		kept = append(kept, rows[i])
	}
	return kept
}

// slowLookup is the age from which a lookup is worth showing.
const slowLookup = 2 * time.Second
