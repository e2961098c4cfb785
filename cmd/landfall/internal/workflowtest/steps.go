package workflowtest

import (
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// rootName is the first name in every step's path. No step can have it.
const rootName = "."

// Step is one call of a template: a step, a task, an item of either, a hook or the entrypoint. A member of a
// container set counts as one too.
type Step struct {
	*landfallv1.Node

	Path     nodeselector.Path
	Template string
	// Around is the step whose template has this one. It is nil for the entrypoint and the workflow's hooks.
	Around *Step
	// Tries are the nodes that did its work: those under its retryStrategy, or else its own.
	Tries []*landfallv1.Node

	// owner is the step of which it is a hook.
	owner *Step
	// item is that of the nearest loop around it, as JSON.
	item     string
	numbers  []numbered
	declared *declared
	callee   *template
}

// Ran reports whether the step was neither skipped nor omitted.
func (s *Step) Ran() bool { return ran(s.Phase) }

// isStub reports whether one pod stands in for the step's steps or DAG template.
func (s *Step) isStub() bool {
	return s.callee != nil && slices.ContainsFunc(s.callee.steps, func(d *declared) bool { return !d.isContainer })
}

func ran(phase landfallv1.Phase) bool {
	return phase != landfallv1.Phase_PHASE_SKIPPED && phase != landfallv1.Phase_PHASE_OMITTED
}

// Steps is a run as its steps.
type Steps struct {
	// All are in the order of their creation.
	All []*Step

	workflow string
	nodes    map[string]position
	byNumber map[numbered][]*Step
}

// numbered is one item or try of a step, as in "load(2)". Steps and rules are indexed by it, since a recording
// has a mock and an expectation for each item of a loop.
type numbered struct{ step, number string }

func numbersIn(path nodeselector.Path) (all []numbered) {
	for _, element := range path {
		if len(element.Which) > 0 {
			number, _, _ := strings.Cut(element.Which[0], ":")
			all = append(all, numbered{element.Name, number})
		}
	}
	return all
}

// index files a step under each number in its path, or in that of one of its tries.
func (all *Steps) index(s *Step, path nodeselector.Path) {
	for _, number := range numbersIn(path) {
		if !slices.Contains(s.numbers, number) {
			all.byNumber[number], s.numbers = append(all.byNumber[number], s), append(s.numbers, number)
		}
	}
}

// candidates are the steps that a selector may pick.
func (all *Steps) candidates(s selector) []*Step {
	if s.number == (numbered{}) {
		return all.All
	}
	return all.byNumber[s.number]
}

// position is where a node is among the steps.
type position struct {
	// step is the one that the node stands for, or is a try or a group of.
	step *Step
	// try counts the earlier tries of the nearest Retry node around it.
	try int
}

// NewSteps returns those of a workflow that has no nodes yet.
func NewSteps(workflow string) *Steps {
	return &Steps{workflow: workflow, nodes: map[string]position{}, byNumber: map[numbered][]*Step{}}
}

// Add takes each node after its parent. It returns the new step, if the node stands for one.
func (all *Steps) Add(n *landfallv1.Node) *Step {
	at := all.nodes[n.ParentId]
	defer func() { all.nodes[n.Id] = at }()
	switch outer := at.step; {
	case n.Type == landfallv1.NodeType_NODE_TYPE_STEP_GROUP || n.Type == landfallv1.NodeType_NODE_TYPE_TASK_GROUP:
		return nil
	case n.Hook == "" && outer != nil && outer.Id == n.ParentId && outer.Type == landfallv1.NodeType_NODE_TYPE_RETRY:
		at.try, outer.Tries = len(outer.Tries), append(outer.Tries, n)
		all.index(outer, all.PathOf(n))
		return nil
	}
	s := &Step{Node: n, Path: all.PathOf(n), Template: n.TemplateName, Around: at.step}
	if at.step != nil {
		s.item = at.step.item
	}
	if n.Hook != "" && at.step != nil {
		s.owner, s.Around = at.step, at.step.Around
	}
	if n.Type != landfallv1.NodeType_NODE_TYPE_RETRY && n.Type != landfallv1.NodeType_NODE_TYPE_SKIPPED {
		s.Tries = []*landfallv1.Node{n}
	}
	at.step, all.All = s, append(all.All, s)
	all.index(s, s.Path)
	return s
}

// PathOf returns the path of a step's node, or of a try.
func (all *Steps) PathOf(n *landfallv1.Node) nodeselector.Path {
	path := nodeselector.PathOf(all.workflow, n)
	path[0].Name = rootName
	return path
}

// title names a node as a test could.
func (all *Steps) title(n *landfallv1.Node) string {
	path := all.PathOf(n)
	if path[0].Name = n.TemplateName; len(path) > 1 {
		path = path[1:]
	}
	return Spell(path)
}

// Spell writes a path.
func Spell(path nodeselector.Path) string {
	var names []string
	for _, element := range path {
		name := element.Name
		if len(element.Which) > 0 {
			name += "(" + strings.Join(element.Which, ")(") + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, ".")
}

// indexSteps takes in the nodes that are new.
func (t *trial) indexSteps() {
	for _, record := range t.run.Nodes()[len(t.steps.nodes):] {
		s := t.steps.Add(record.Node)
		if s == nil {
			continue
		}
		t.outline.bind(s)
		for _, plan := range t.run.Node(s.ParentId).GetSteps() {
			if record.Item != nil && plan.Name == record.Step && int(*record.Item) < len(plan.Items) {
				s.item = plan.Items[*record.Item]
			}
		}
	}
}

// withoutWhich is a path that means every item and try.
func withoutWhich(path nodeselector.Path) nodeselector.Path {
	path = slices.Clone(path)
	for i := range path {
		path[i].Which = nil
	}
	return path
}
