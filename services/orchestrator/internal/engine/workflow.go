package engine

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/cleanup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/outcome"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/prepare"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

const (
	// maxWarnings bounds the warnings that a workflow keeps.
	maxWarnings = 20
	// attemptsPerOrder keeps an EndRun small.
	attemptsPerOrder = 5000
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
	hooks := r.tree.Hooks(nil)
	if r.record.Ready && !r.entrypointEnded() {
		_ = r.fireHooks(hooks, status.Unspecified, false) // a pending lookup is shown below
	}
	if r.tree.Root == nil && r.record.Halt == nil && !r.paused() {
		_ = r.call(tree.Position{Name: r.workflow.Name}, r.calls.Entrypoint())
	}
	settled := r.entrypointEnded() && (r.tree.Root == nil || r.tree.Root.Record.Settled)
	switch {
	// A workflow that never got to run has nothing for its exit handler to clean up.
	case settled && !r.paused() && (!r.record.Ready || r.finishHooks(hooks)):
		r.endWorkflow(outcome.Workflow(r.record, r.tree.Root, hooks.Nodes()[spec.ExitHook]))
	case r.paused():
		r.waitAsWorkflow(pausedWait())
	case lookup.Next(r.record.LookupList) != nil:
		r.waitAsWorkflow(lookup.Wait(r.record.LookupList))
	default:
		r.waitAsWorkflow(&landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_CHILDREN, Message: "its nodes are running", Next: "it ends when they have"})
	}
}

// entrypointEnded also holds for an entrypoint that will never start.
func (r *Run) entrypointEnded() bool {
	if r.tree.Root == nil {
		return r.record.Halt != nil
	}
	return r.tree.Root.Ended()
}

// getReady reports whether the workflow goes on. If not, it waits or has ended.
func (r *Run) getReady() bool {
	switch ready, err := r.prepare(); {
	case errors.Is(err, lookup.ErrPending):
		r.waitAsWorkflow(lookup.Wait(r.record.LookupList))
		return false
	case err != nil && r.tree.Root == nil:
		r.endWorkflow(status.Invalid(err))
		return false
	case err != nil:
		r.halt(invalidSpec(err), true)
		return true
	case !ready:
		return false
	}
	r.record.Ready, r.changed = true, true
	r.tree.Root.Wake()
	return true
}

// prepare does what comes before a workflow's first node, and reports whether all of it is done.
func (r *Run) prepare() (bool, error) {
	global, lookUp := r.scopes.Global(), r.lookUpFor(nil)
	if !r.record.Resolved {
		if err := prepare.Resolve(r.record, r.tree.Library, r.settings.Repository, global, lookUp); err != nil {
			return false, err
		}
		r.record.Resolved, r.workflow.Templates, r.changed = true, r.tree.Library.Revisions, true
	}
	if admitted, err := r.admit(); err != nil || !admitted {
		return false, err
	}
	if r.workflow.Phase != status.Running {
		r.workflow.Phase, r.workflow.StartedAt, r.workflow.Message, r.changed = status.Running, r.stamp, "", true
		r.measure(nil, true)
	}
	if err := prepare.Provision(r.record, r.spec, global, lookUp); err != nil {
		return false, err
	}
	r.record.VolumeClaims = prepare.VolumeClaims(r.workflow, r.spec, global)
	return true, nil
}

// waitAsWorkflow says what the workflow waits for, or its deadline if that comes first.
func (r *Run) waitAsWorkflow(wait *landfallv1.Wait) {
	wait.Since = tree.Since(wait, r.workflow.Wait, r.stamp)
	if deadline := r.deadline(); !deadline.IsZero() && tree.Earliest(deadline, tree.TimeOf(wait.Until)).Equal(deadline) {
		wait.Until, wait.Next = timestamppb.New(deadline), "activeDeadlineSeconds stops it"
	}
	if !proto.Equal(wait, r.workflow.Wait) {
		r.workflow.Wait, r.changed = wait, true
	}
}

// endWorkflow also orders the deletion of the pods and volume claims that the workflow no longer needs.
func (r *Run) endWorkflow(how status.Outcome) {
	r.changes.endWorkflow(r.record, how, r.stamp)
	r.changed = true
	succeeded := how.Phase == status.Succeeded
	deleteClaims, claimsErr := cleanup.DeletesClaims(r.spec.VolumeClaimGC, succeeded, r.scopes.Global())
	deletion, podsErr := cleanup.PodDeletion(r.spec.PodGC, cleanup.OnWorkflow, succeeded, r.scopes.Global())
	r.warn(claimsErr, podsErr)
	if deleteClaims {
		r.record.VolumeClaims = nil
	}
	var ids []string
	if deletion != nil {
		for _, n := range r.tree.InOrder() {
			for _, attempt := range n.Attempts {
				ids = append(ids, attempt.Id)
			}
		}
	}
	for first := prepare.Provisions(r.spec); first || len(ids) > 0; first = false {
		count := min(len(ids), attemptsPerOrder)
		r.changes.orderEndRun(&podmanagerv1.EndRun{Retries: r.workflow.Retries, Deletion: deletion, AttemptIds: ids[:count], DeleteVolumeClaims: deleteClaims})
		ids = ids[count:]
	}
	r.measure(nil, false)
}

// warn notes errors that are no reason to fail the workflow. It ignores nil.
func (r *Run) warn(errs ...error) {
	for _, err := range errs {
		if err == nil {
			continue
		}
		if text := status.Shorten(err.Error()); len(r.workflow.Warnings) < maxWarnings && !slices.Contains(r.workflow.Warnings, text) {
			r.workflow.Warnings, r.changed = append(r.workflow.Warnings, text), true
		}
	}
}
