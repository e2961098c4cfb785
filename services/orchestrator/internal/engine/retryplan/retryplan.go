// Package retryplan plans a manual retry of an ended run: which nodes are removed, so that they run anew,
// and which are reopened around them. It changes nothing.
//
// What did not succeed runs again, as does what the user has picked, and all that follows from either.
package retryplan

import (
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Plan is what a manual retry does to a run's nodes. Those that it does not name stay as they are.
type Plan struct {
	// Picked holds the nodes that the selector matches.
	Picked  map[*tree.Node]bool
	Removed map[*tree.Node]bool
	// Reopened has each node after its parent.
	Reopened []Reopening

	// marked are the picked nodes and those that contain them.
	marked map[*tree.Node]bool
	nodes  *tree.Tree
	halted bool
}

// Reopening is a node that is to settle again.
type Reopening struct {
	Node *tree.Node
	// HooksOnly is set for a step that stays as it ended, but whose hooks a halt may have cut short.
	HooksOnly bool
}

// New plans a retry that also restarts what a selector picks, unless that is nil. Halted says that the
// run was ended early.
func New(nodes *tree.Tree, restart *nodeselector.Selector, halted bool) *Plan {
	p := &Plan{Picked: map[*tree.Node]bool{}, Removed: map[*tree.Node]bool{}, marked: map[*tree.Node]bool{}, nodes: nodes, halted: halted}
	for n := range nodes.All() {
		if restart != nil && restart.Matches(n.Node) {
			p.Picked[n] = true
			for outer := n; outer != nil; outer = outer.Parent {
				p.marked[outer] = true
			}
		}
	}
	for _, hook := range nodes.Hooks(nil).Nodes() {
		p.remove(hook)
	}
	if nodes.Root != nil && p.unfinished(nodes.Root) {
		p.redo(nodes.Root)
	}
	return p
}

// unfinished counts a daemon, since what it held is gone with it.
func (p *Plan) unfinished(n *tree.Node) bool { return n.EndedBadly() || p.marked[n] || holdsDaemon(n) }

func holdsDaemon(n *tree.Node) bool {
	if n.Type == tree.StepGroup || n.Type == tree.TaskGroup {
		return slices.ContainsFunc(n.Members, holdsDaemon)
	}
	return n.Record.Passed && n.IsCall()
}

func (p *Plan) remove(n *tree.Node) {
	p.Removed[n] = true
	for _, inner := range slices.AppendSeq(slices.Clone(n.Members), maps.Values(n.Hooks)) {
		p.remove(inner)
	}
}

// redo removes a node, or reopens it if it has members that may be worth keeping.
func (p *Plan) redo(n *tree.Node) {
	if p.Picked[n] || len(n.Members) == 0 || n.RunsPod() || (n.Type == tree.Retry && !n.LastMember().IsBoundary()) {
		p.remove(n)
		return
	}
	for _, hook := range n.Hooks {
		p.remove(hook)
	}
	p.Reopened = append(p.Reopened, Reopening{Node: n})
	switch n.Type {
	case tree.Retry:
		if last := n.LastMember(); p.unfinished(last) {
			p.redo(last)
		}
	case tree.DAG:
		p.redoTasks(n)
	default:
		p.redoMembers(n)
	}
}

// redoMembers is for a group, and for a Steps node, whose later groups follow from the earlier.
func (p *Plan) redoMembers(n *tree.Node) {
	follows := false
	for _, member := range n.Members {
		switch {
		case follows:
			p.remove(member)
		case p.unfinished(member):
			p.redo(member)
			follows = n.Type == tree.Steps
		default:
			p.keep(member)
		}
	}
}

// redoTasks relies on a task having been created after those that it depends on.
func (p *Plan) redoTasks(n *tree.Node) {
	redone := map[string]bool{}
	for _, member := range n.Members {
		switch {
		case slices.ContainsFunc(member.AfterIds, func(id string) bool { return redone[id] }):
			p.remove(member)
		case p.marked[member] || holdsDaemon(member) || (member.EndedBadly() && !handled(member)):
			p.redo(member)
		default:
			if !slices.ContainsFunc(dependants(member), reached) {
				p.keep(member) // otherwise its hooks had ended before any halt
			}
			continue
		}
		redone[member.Id] = true
	}
}

// handled reports whether a failed task is no target, and all that depends on it ran, so that the DAG
// did not miss it.
func handled(n *tree.Node) bool {
	after := dependants(n)
	return len(after) > 0 && !slices.Contains(n.Boundary.Record.Targets, n.Record.Step) &&
		!slices.ContainsFunc(after, func(d *tree.Node) bool { return !reached(d) || d.Status() == status.Skipped })
}

// dependants returns the nodes of the tasks that depend on one, with nil for each that has none.
func dependants(n *tree.Node) (nodes []*tree.Node) {
	for _, t := range n.Boundary.IndexedTemplate().Graph().Task(n.Record.Step).Dependants {
		nodes = append(nodes, n.Boundary.Steps.Node(t.Name))
	}
	return nodes
}

// reached reports whether a task, which may have no node, had its dependencies met.
func reached(n *tree.Node) bool { return n != nil && n.Phase != status.Omitted }

// keep leaves a step as it ended, but has the hooks that a halt cut short run again.
func (p *Plan) keep(n *tree.Node) {
	if !p.halted || p.nodes.Hooks(n).Empty() {
		return
	}
	for _, hook := range n.Hooks {
		if hook.EndedBadly() {
			p.remove(hook)
		}
	}
	p.Reopened = append(p.Reopened, Reopening{Node: n, HooksOnly: true})
}
