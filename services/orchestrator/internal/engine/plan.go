package engine

import (
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Planner stands in for all that lies outside a run that is only planned. Such a run sends no launch and waits
// for nothing. Its expressions go to an expression.Partial, so it makes every call that a real run might make.
type Planner interface {
	// LookUp answers a question at once.
	LookUp(question *orchestratorv1.Question) (string, error)
	// Admit takes the place of the workflow's wait for its locks.
	Admit(global expression.Scope) error
	// Visit is shown a node in place of its wait for locks and its search for a memoized result. It reports
	// whether the node goes on to have members, which one that runs a pod or is suspended must not.
	Visit(n *tree.Node, pods launch.Resolver) bool
	// MayBeMet reports whether there is any way for a task of a DAG node to be reached.
	MayBeMet(n *tree.Node, t *dag.Task) bool
	// End is told how a node is about to end. A bad ending counts as a success, so that the plan goes on.
	End(n *tree.Node, how status.Outcome, pods launch.Resolver)
}

// planned reports whether the Planner has ended a node in place of its work.
func (r *Run) planned(n *tree.Node) bool {
	if r.Planner == nil || n.Record.Cleared {
		return false
	}
	if n.Record.Cleared = true; r.Planner.Visit(n, r.pods) {
		return false
	}
	r.end(n, status.Success)
	return true
}

// endAsPlanned returns the outcome with which a node of a plan ends.
func (r *Run) endAsPlanned(n *tree.Node, how status.Outcome) status.Outcome {
	if r.Planner.End(n, how, r.pods); !status.EndedBadly(how.Phase) {
		return how
	}
	if n.Type == tree.Skipped {
		n.Type = tree.Pod // A call that cannot be made yet may well run: it has outputs, and hooks.
	}
	return status.Success
}

// met decides whether a task whose dependencies have settled is to run.
func (r *Run) met(n *tree.Node, t *dag.Task) bool {
	if r.Planner != nil {
		return r.Planner.MayBeMet(n, t)
	}
	return t.Met(n.Steps.TaskResult)
}
