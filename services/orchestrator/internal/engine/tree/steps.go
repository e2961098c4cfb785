package tree

import (
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
)

// StepState is what a Steps or DAG node knows about the steps that it has started. Only this package changes it.
type StepState struct {
	ByName map[string]*StepNodes
	// Active counts the calls that count towards the template's parallelism.
	Active int
	// Daemons are the calls that have been up, and have not settled.
	Daemons map[*Node]bool
	// FirstFailure is the earliest-created of the settled calls for which Fails holds, or nil.
	FirstFailure *Node

	held     queue
	frontier *dag.Frontier            // for a DAG, once it has been needed
	renamed  *library.IndexedTemplate // if its steps' names hold tags, once it has been needed
}

// StepNodes are the nodes of one step or task.
type StepNodes struct {
	// Node is the step's call, or a task's TaskGroup. A loop in a Steps template has none.
	Node *Node
	// Items are the calls of its loop, nil where one has not started.
	Items []*Node
}

func (s *StepState) add(n *Node) {
	step := s.ByName[n.Record.Step]
	if step == nil {
		step = &StepNodes{}
		s.ByName[n.Record.Step] = step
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
func (n *Node) IsBoundary() bool { return n.Steps != nil }

// IndexedTemplate returns a boundary's template, with its steps under the names that they have in this node.
func (n *Node) IndexedTemplate() *library.IndexedTemplate {
	if len(n.Record.StepNames) == 0 {
		return n.tree.Library.Index(n.Template())
	}
	if n.Steps.renamed == nil {
		n.Steps.renamed = n.tree.Library.IndexRenamed(n.Template(), n.Record.StepNames)
	}
	return n.Steps.renamed
}

// Node returns the [StepNodes.Node] of a step, or nil if it has not started.
func (s *StepState) Node(step string) *Node {
	if nodes := s.ByName[step]; nodes != nil {
		return nodes.Node
	}
	return nil
}

// Frontier returns how far a DAG node has come. Its targets must be in its record.
func (n *Node) Frontier() *dag.Frontier {
	if n.Steps.frontier == nil {
		n.Steps.frontier = n.IndexedTemplate().Graph().Frontier(n.Record.Targets, func(task string) bool {
			started := n.Steps.Node(task)
			return started != nil && started.counted.done
		})
	}
	return n.Steps.frontier
}

// TaskResult is the [dag.Results] of a DAG node.
func (s *StepState) TaskResult(name string) dag.Result {
	task := s.Node(name)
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
		started := n.Boundary.Steps.ByName[step.Name]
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
