package tree

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// Close gives a node its final phase. The caller touches it.
func (n *Node) Close(how status.Outcome, at *timestamppb.Timestamp) {
	n.Phase, n.Cause, n.Message, n.FinishedAt = how.Phase, how.Cause, status.Shorten(how.Message), at
	n.BlamedId, n.Wait, n.Record.WakeAt, n.Record.HeldBy = how.BlamedID, nil, nil, NoLimit
	n.Daemoned = false
	for _, member := range n.Members {
		n.ResourceSeconds = AddUsage(n.ResourceSeconds, member.ResourceSeconds)
	}
}

// Reopen undoes the end of a node that holds others, for a manual retry. The caller touches it.
func (n *Node) Reopen() {
	n.Phase, n.Cause, n.Message, n.BlamedId, n.FinishedAt, n.Outputs, n.ResourceSeconds = status.Running, 0, "", "", nil, nil, nil
	n.Tolerated, n.HandledIds, n.Wait = false, nil, membersWait()
	n.Wait.Since = n.tree.now
	record := n.Record
	record.Cleared, record.Closing, record.RetryAt, record.RetryWindow = false, false, nil, nil
}

// AddUsage adds resource seconds to a sum, which may be nil, and returns it.
func AddUsage(sum, more map[string]int64) map[string]int64 {
	for name, amount := range more {
		if sum == nil {
			sum = map[string]int64{}
		}
		sum[name] += amount
	}
	return sum
}

// Outcome is how a node ended, for what contains it to pass on.
func (n *Node) Outcome() status.Outcome {
	return status.Outcome{Phase: n.Phase, Cause: n.Cause, Message: n.Message, BlamedID: n.Id}
}

// Blame is the outcome of a node that fails because this one did.
func (n *Node) Blame() status.Outcome {
	return status.Outcome{Phase: status.Failed, Cause: landfallv1.Cause_CAUSE_CHILD_FAILED, Message: fmt.Sprintf("child '%s' failed", n.Id), BlamedID: n.Id}
}

// Culprit returns the innermost node whose bad ending decided this one's, which may be itself.
func (n *Node) Culprit() *Node {
	for _, member := range n.Members {
		if member.Id == n.BlamedId {
			return member.Culprit()
		}
	}
	return n
}

// Fails reports whether a step's node ended badly in a way that its continueOn does not cover.
func (n *Node) Fails() bool { return n.EndedBadly() && !status.Tolerated(n.Phase, n.Step().ContinueOn) }

// GroupOutcome is Failed for a StepGroup with a member that fails. A TaskGroup takes its last bad
// member's phase, and leaves continueOn to its DAG.
func (n *Node) GroupOutcome() status.Outcome {
	how := status.Success
	for _, member := range n.Members {
		if n.Type == StepGroup && member.Fails() {
			return member.Blame()
		}
		if n.Type == TaskGroup && member.EndedBadly() {
			how = member.Blame().WithPhase(member.Phase)
		}
	}
	return how
}

// DAGOutcome blames the first of a DAG's decisive tasks that fails or, if dag.failFast is false, the last.
func (n *Node) DAGOutcome() status.Outcome {
	how, failFast := status.Success, ptr.Deref(n.Template().DAG.FailFast, true)
	for _, name := range n.Outline().Graph().Decisive(n.Record.Targets, n.TaskResult) {
		if task := n.StepNode(name); task.Fails() && (how == status.Success || !failFast) {
			how = task.Blame().WithPhase(task.Phase)
		}
	}
	return how
}

// NoteTolerance records, in a node that has just ended, what lets a reader tell the failures that count
// against the workflow from those that were tolerated or handled. The halt is the node's, or nil.
func (n *Node) NoteTolerance(halt *orchestratorv1.Halt) {
	if !n.EndedBadly() {
		return
	}
	// A halt fails the workflow, whatever the continueOn of the steps that it ends.
	if n.IsStep() && (halt == nil || halt.Cause != n.Cause) {
		n.Tolerated = !n.Fails()
	}
	if n.Type != DAG || len(n.Members) == 0 {
		return
	}
	decisive := map[string]bool{}
	for _, name := range n.Outline().Graph().Decisive(n.Record.Targets, n.TaskResult) {
		decisive[name] = true
	}
	n.HandledIds = nil
	for _, task := range n.Members {
		if task.EndedBadly() && !decisive[task.Record.Step] {
			n.HandledIds = append(n.HandledIds, task.Id)
		}
	}
}

// EntrypointOutcome is how a run has gone, exit handler aside, once its root has ended or a halt has interrupted it.
func (t *Tree) EntrypointOutcome(run *orchestratorv1.RunRecord) status.Outcome {
	if run.Interrupted {
		return status.Halted(run.Halt)
	}
	return t.Root.Outcome()
}

// FinalOutcome is how a run ends. An exit handler may spoil a success, but never mend a failure.
func (t *Tree) FinalOutcome(run *orchestratorv1.RunRecord) status.Outcome {
	main, handler := t.EntrypointOutcome(run), t.hooks[spec.ExitHook]
	switch {
	case status.EndedBadly(main.Phase):
		return main
	case handler != nil && handler.EndedBadly():
		return handler.Outcome()
	case run.HandlerHalt != nil || !run.Ready:
		return status.Halted(cmp.Or(run.HandlerHalt, run.Halt))
	}
	return status.Success
}

// EntrypointEnded reports whether a run's entrypoint has ended, or will never start.
func (t *Tree) EntrypointEnded(run *orchestratorv1.RunRecord) bool {
	if t.Root == nil {
		return run.Halt != nil
	}
	return t.Root.Ended()
}
