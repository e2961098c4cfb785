package engine

import (
	"cmp"
	"errors"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// advanceWorkflow takes the workflow through its preparation, its entrypoint and its hooks to its end.
func (r *Run) advanceWorkflow() {
	if Ended(r.workflow.Phase) {
		return
	}
	defer r.forgetAnswers(nil)
	if !r.record.Ready && r.record.Halt == nil && !r.getReady() {
		return
	}
	if r.record.Ready && !r.entryEnded() {
		_ = r.fireHooks(r.workflowHooks(), ownStatus, false) // waitForNodes shows an open question
	}
	if r.root == nil && r.record.Halt == nil && !r.paused() {
		_ = r.call(placement{name: r.workflow.Name}, r.entryInvocation())
	}
	settled := r.entryEnded() && (r.root == nil || r.root.record.Settled)
	// A workflow that never got to run has nothing for its exit handler to clean up.
	if !settled || r.paused() || (r.record.Ready && !r.finishHooks(r.workflowHooks())) {
		r.waitForNodes()
		return
	}
	r.endWorkflow(r.finalOutcome())
}

// entryEnded reports whether the entrypoint has ended, or will never start.
func (r *Run) entryEnded() bool {
	if r.root == nil {
		return r.record.Halt != nil
	}
	return r.root.ended()
}

// getReady reports whether the workflow goes on. If not, it waits or has ended.
func (r *Run) getReady() bool {
	switch ready, err := r.prepare(); {
	case errors.Is(err, errUnanswered):
		r.waitAsWorkflow(lookupWait(r.record.LookupList))
		return false
	case err != nil && r.root == nil:
		r.endWorkflow(invalid(err))
		return false
	case err != nil:
		r.haltRunaway(err, true)
		return true
	case !ready:
		return false
	}
	r.record.Ready, r.changed = true, true
	r.wake(r.root)
	return true
}

func (r *Run) entryInvocation() invocation {
	return invocation{template: r.plan.spec.Entrypoint, scope: r.globalScope(), given: r.workflowArguments()}
}

func (r *Run) waitForNodes() {
	wait := &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_CHILDREN, Message: "its nodes are running", Next: "it ends when they have"}
	if r.paused() {
		wait = pausedWait()
	} else if openLookup(r.record.LookupList) != nil {
		wait = lookupWait(r.record.LookupList)
	}
	r.waitAsWorkflow(wait)
}

func (r *Run) waitAsWorkflow(wait *landfallv1.Wait) {
	wait.Since = r.since(wait, r.workflow.Wait)
	if deadline := r.deadline(); !deadline.IsZero() && earliest(deadline, timeOf(wait.Until)).Equal(deadline) {
		wait.Until, wait.Next = timestamppb.New(deadline), "activeDeadlineSeconds stops it"
	}
	if !proto.Equal(wait, r.workflow.Wait) {
		r.workflow.Wait, r.changed = wait, true
	}
}

// mainOutcome is how the workflow has gone, exit handler aside. It is known once the root has ended.
func (r *Run) mainOutcome() outcome {
	if r.record.Interrupted {
		return halted(r.record.Halt)
	}
	return r.root.outcome()
}

// finalOutcome lets an exit handler spoil a success, but never mend a failure.
func (r *Run) finalOutcome() outcome {
	main, handler := r.mainOutcome(), r.hooks[spec.ExitHook]
	switch {
	case bad(main.phase):
		return main
	case handler != nil && bad(handler.Phase):
		return handler.outcome()
	case r.record.HandlerHalt != nil || !r.record.Ready:
		return halted(cmp.Or(r.record.HandlerHalt, r.record.Halt))
	}
	return success
}

func (r *Run) endWorkflow(how outcome) {
	r.closeWorkflow(how)
	r.orderEndRun()
	r.measureEnd(nil)
}

func (r *Run) closeWorkflow(how outcome) {
	w := r.workflow
	w.Phase, w.Cause, w.Message, w.FinishedAt, w.Wait = how.phase, how.cause, how.shortMessage(), r.stamp(), nil
	w.StartedAt, r.record.LookupList, r.changed, r.changes.Ended = cmp.Or(w.StartedAt, w.FinishedAt), nil, true, true
	r.returnTicket(&r.record.Ticket)
}

// labelPhase keeps the labels by which Argo's users select workflows.
func (r *Run) labelPhase() {
	if r.workflow.Labels == nil {
		r.workflow.Labels = map[string]string{}
	}
	r.workflow.Labels[spec.LabelPhase] = phaseName(r.workflow.Phase)
	r.workflow.Labels[spec.LabelCompleted] = strconv.FormatBool(Ended(r.workflow.Phase))
}

// workflowArguments feed the inputs of the entrypoint and of the exit handler.
func (r *Run) workflowArguments() arguments {
	args := newArguments(r.workflowParameters(parameterScope{}))
	for _, declared := range r.plan.spec.Arguments.Artifacts {
		if err := args.passArtifacts([]spec.Artifact{declared}, r.globalScope()); err != nil {
			args.missing["artifacts."+declared.Name] = err
		}
	}
	return args
}
