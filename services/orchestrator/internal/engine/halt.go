package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// halt ends all work early, or all but exit handlers. The first reason stands.
func (r *Run) halt(why *orchestratorv1.Halt, handlersToo bool) {
	if r.record.Halt != nil && (!handlersToo || r.record.HandlerHalt != nil) {
		return
	}
	r.record.Halt = cmp.Or(r.record.Halt, why)
	if handlersToo {
		r.record.HandlerHalt = cmp.Or(r.record.HandlerHalt, why)
	}
	r.record.Interrupted = r.record.Interrupted || r.tree.Root == nil || !r.tree.Root.Ended()
	r.changed = true
	tree.WakeInOrder(r.tree.Unsettled())
}

// haltOf returns why work inside or outside an exit handler must end early, or nil.
func (r *Run) haltOf(inHandler bool) *orchestratorv1.Halt {
	if inHandler {
		return r.record.HandlerHalt
	}
	return r.record.Halt
}

// invalidSpec is the halt for an error that failing one node would not end, as in an endless tree of calls.
func invalidSpec(err error) *orchestratorv1.Halt {
	return &orchestratorv1.Halt{Cause: landfallv1.Cause_CAUSE_INVALID_SPEC, Message: err.Error()}
}

func (r *Run) shutDown(strategy landfallv1.Shutdown, reason string) {
	if Ended(r.workflow.Phase) || strategy <= r.workflow.Shutdown {
		return
	}
	r.workflow.Shutdown, r.changed = strategy, true
	message, terminate := "Stopped with strategy 'Stop'", strategy == landfallv1.Shutdown_SHUTDOWN_TERMINATE
	if terminate {
		message, r.record.Halt = "Stopped with strategy 'Terminate'", nil // it replaces the message of an earlier halt
	}
	if reason != "" {
		message += ": " + reason
	}
	r.halt(&orchestratorv1.Halt{Cause: landfallv1.Cause_CAUSE_CANCELLED, Message: message}, terminate)
}

// obeyManifest applies, in a run's first reconciliation, the `suspend` and `shutdown` that it was submitted with.
func (r *Run) obeyManifest() {
	if r.workflow.Revision == 0 {
		r.workflow.Suspended = ptr.Deref(r.spec.Suspend, false)
		r.shutDown(landfallv1.Shutdown(landfallv1.Shutdown_value["SHUTDOWN_"+strings.ToUpper(r.spec.Shutdown)]), "")
	}
}

// deadline is when the workflow's activeDeadlineSeconds runs out; zero if that cannot happen any more.
func (r *Run) deadline() time.Time {
	seconds := r.spec.ActiveDeadlineSeconds
	if seconds == nil || r.workflow.Phase != status.Running || r.record.Halt != nil {
		return time.Time{}
	}
	return r.workflow.StartedAt.AsTime().Add(spec.Seconds(*seconds))
}

func (r *Run) enforceDeadline() {
	if deadline := r.deadline(); !deadline.IsZero() && !r.now.Before(deadline) {
		r.halt(&orchestratorv1.Halt{
			Cause:   landfallv1.Cause_CAUSE_DEADLINE,
			Message: fmt.Sprintf("Step exceeded its deadline: the workflow's activeDeadlineSeconds is %d", *r.spec.ActiveDeadlineSeconds),
		}, false)
	}
}

// What exit handlers may add to a run that has grown too large.
const (
	handlerNodes = 1000
	handlerBytes = 32 << 20
)

// enforceSize halts a run that has grown too large. Exit handlers go on for a little longer.
func (r *Run) enforceSize(inHandler bool) {
	nodes, bytes := r.tree.Size()
	if nodes > spec.MaxNodes {
		r.halt(invalidSpec(fmt.Errorf("the workflow has more than %d nodes", spec.MaxNodes)), inHandler && nodes > spec.MaxNodes+handlerNodes)
	}
	if bytes > spec.MaxRunValues {
		err := fmt.Errorf("the workflow's parameters, results and loop items take more than %d MiB: pass large data as artifacts", spec.MaxRunValues>>20)
		r.halt(invalidSpec(err), inHandler && bytes > spec.MaxRunValues+handlerBytes)
	}
}
