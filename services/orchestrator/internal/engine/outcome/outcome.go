// Package outcome decides how a group, a DAG or a workflow ends, from how the nodes inside it have ended.
package outcome

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Of is how a node ended, for what contains it to pass on.
func Of(n *landfallv1.Node) status.Outcome {
	return status.Outcome{Phase: n.Phase, Cause: n.Cause, Message: n.Message, BlamedID: n.Id}
}

// ChildFailed is the outcome of a node that fails because the one with an ID did.
func ChildFailed(id string) status.Outcome {
	return status.Outcome{Phase: status.Failed, Cause: landfallv1.Cause_CAUSE_CHILD_FAILED, Message: fmt.Sprintf("child '%s' failed", id), BlamedID: id}
}

// Group is Failed for a StepGroup with a member that fails. A TaskGroup takes its last bad
// member's phase, and leaves continueOn to its DAG.
func Group(n *tree.Node) status.Outcome {
	how := status.Success
	for _, member := range n.Members {
		if n.Type == tree.StepGroup && member.Fails() {
			return ChildFailed(member.Id)
		}
		if n.Type == tree.TaskGroup && member.EndedBadly() {
			how = ChildFailed(member.Id).WithPhase(member.Phase)
		}
	}
	return how
}

// DAG blames the first of a DAG's decisive tasks that fails or, if dag.failFast is false, the last.
func DAG(n *tree.Node) status.Outcome {
	how, failFast := status.Success, ptr.Deref(n.Template().DAG.FailFast, true)
	for _, name := range n.IndexedTemplate().Graph().Decisive(n.Record.Targets, n.Steps.TaskResult) {
		if task := n.Steps.Node(name); task.Fails() && (how == status.Success || !failFast) {
			how = ChildFailed(task.Id).WithPhase(task.Phase)
		}
	}
	return how
}

// Workflow is how a run ends, given the nodes of its entrypoint and its exit handler. The first is nil only if
// a halt has interrupted the run. An exit handler may turn a success into a failure, but not the reverse.
func Workflow(run *orchestratorv1.RunRecord, root, handler *tree.Node) status.Outcome {
	switch {
	case run.Interrupted:
		return status.Halted(run.Halt)
	case root.EndedBadly():
		return Of(root.Node)
	case handler != nil && handler.EndedBadly():
		return Of(handler.Node)
	case run.HandlerHalt != nil || !run.Ready:
		return status.Halted(cmp.Or(run.HandlerHalt, run.Halt))
	}
	return status.Success
}

// MarkIgnoredFailures records, in a node that has just ended, the failures that do not count against the workflow:
// its own if its continueOn covers it, and those of its tasks that other tasks have handled. The halt is the node's, or nil.
func MarkIgnoredFailures(n *tree.Node, halt *orchestratorv1.Halt) {
	if !n.EndedBadly() {
		return
	}
	// A halt fails the workflow, whatever the continueOn of the steps that it ends.
	if n.IsStep() && (halt == nil || halt.Cause != n.Cause) {
		n.Tolerated = !n.Fails()
	}
	if n.Type != tree.DAG || len(n.Members) == 0 {
		return
	}
	decisive := map[string]bool{}
	for _, name := range n.IndexedTemplate().Graph().Decisive(n.Record.Targets, n.Steps.TaskResult) {
		decisive[name] = true
	}
	n.HandledIds = nil
	for _, task := range n.Members {
		if task.EndedBadly() && !decisive[task.Record.Step] {
			n.HandledIds = append(n.HandledIds, task.Id)
		}
	}
}
