package tree

import (
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
)

// steps is what a Steps or DAG node knows about the steps that it has started.
type steps struct {
	byName map[string]*StepNodes
	// active counts the calls that hold up what follows them.
	active int
	// daemons are the calls that have been up, and have not settled.
	daemons map[*Node]bool
	// failure is the earliest-created call that ended badly with no continueOn to cover it.
	failure  *Node
	held     queue
	frontier *dag.Frontier    // for a DAG, once it has been needed
	outline  *library.Outline // if its steps' names hold tags, once it has been needed
}

// StepNodes are the nodes of one step or task.
type StepNodes struct {
	// Node is the step's call, or a task's TaskGroup. A loop in a Steps template has none.
	Node *Node
	// Items are the calls of its loop, nil where one has not started.
	Items []*Node
}

func (s *steps) add(n *Node) {
	step := s.byName[n.Record.Step]
	if step == nil {
		step = &StepNodes{}
		s.byName[n.Record.Step] = step
	}
	if n.Record.Item == nil {
		step.Node = n
		return
	}
	for len(step.Items) <= int(*n.Record.Item) {
		step.Items = append(step.Items, nil)
	}
	step.Items[*n.Record.Item] = n
}

// IsBoundary reports whether the node is a Steps or DAG node.
func (n *Node) IsBoundary() bool { return n.steps != nil }

// Outline returns a boundary's template, with its steps under the names that they have in this node.
func (n *Node) Outline() *library.Outline {
	if len(n.Record.StepNames) == 0 {
		return n.tree.Library.Outline(n.Template())
	}
	if n.steps.outline == nil {
		n.steps.outline = n.tree.Library.RenamedOutline(n.Template(), n.Record.StepNames)
	}
	return n.steps.outline
}

// StartedSteps returns a boundary's steps by name. The caller must not change them.
func (n *Node) StartedSteps() map[string]*StepNodes { return n.steps.byName }

// StepNode returns the [StepNodes.Node] of one of a boundary's steps, or nil if it has not started.
func (n *Node) StepNode(step string) *Node {
	if nodes := n.steps.byName[step]; nodes != nil {
		return nodes.Node
	}
	return nil
}

// ActiveSteps counts the calls that count towards a boundary's parallelism.
func (n *Node) ActiveSteps() int { return n.steps.active }

// Daemons returns the calls of a boundary that have been up, and have not settled. The caller must not change them.
func (n *Node) Daemons() map[*Node]bool { return n.steps.daemons }

// FirstFailure returns the earliest-created of a boundary's settled calls for which Fails holds, or nil.
func (n *Node) FirstFailure() *Node { return n.steps.failure }

// Frontier returns how far a DAG node has come. Its targets must be in its record.
func (n *Node) Frontier() *dag.Frontier {
	if n.steps.frontier == nil {
		n.steps.frontier = n.Outline().Graph().Frontier(n.Record.Targets, func(task string) bool {
			started := n.StepNode(task)
			return started != nil && started.counted.done
		})
	}
	return n.steps.frontier
}

// TaskResult is the [dag.Results] of a DAG node.
func (n *Node) TaskResult(name string) dag.Result {
	task := n.StepNode(name)
	if task == nil {
		return dag.Result{}
	}
	result := dag.Result{Phase: task.Phase, Reused: task.Record.Inherited, Daemoned: task.Record.Passed && !task.Ended()}
	if task.Type == TaskGroup {
		result.Items = func(yield func(dag.Result) bool) {
			for _, item := range task.Members {
				if !yield(dag.Result{Phase: item.Phase, Reused: item.Record.Inherited, Daemoned: item.Daemoned}) {
					return
				}
			}
		}
	}
	return result
}

// cursor is a place among the members that a group is to have. Those before it exist.
type cursor struct{ step, item int }

// Unstarted returns the first member that a StepGroup or TaskGroup has yet to start. The step is nil if there is none.
func (n *Node) Unstarted() (step *orchestratorv1.StepPlan, item int) {
	for at := &n.cursor; at.step < len(n.Record.Steps); at.step, at.item = at.step+1, 0 {
		step = n.Record.Steps[at.step]
		started := n.Boundary.steps.byName[step.Name]
		if started == nil || (len(step.Items) == 0 && started.Node == nil) {
			return step, at.item
		}
		for ; at.item < len(step.Items); at.item++ {
			if at.item >= len(started.Items) || started.Items[at.item] == nil {
				return step, at.item
			}
		}
	}
	return nil, 0
}
