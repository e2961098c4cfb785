package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Shutdown is a user's request to end a workflow early.
type Shutdown struct {
	Strategy landfallv1.Shutdown
	Message  string
}

func (s Shutdown) apply(r *Run) {
	if Ended(r.workflow.Phase) || s.Strategy <= r.workflow.Shutdown {
		return
	}
	r.workflow.Shutdown, r.changed = s.Strategy, true
	terminate := s.Strategy == landfallv1.Shutdown_SHUTDOWN_TERMINATE
	message := "Stopped with strategy 'Stop'"
	if terminate {
		message = "Stopped with strategy 'Terminate'"
	}
	if s.Message != "" {
		message += ": " + s.Message
	}
	halt := &orchestratorv1.Halt{Cause: landfallv1.Cause_CAUSE_CANCELLED, Message: message}
	if terminate {
		r.record.Halt = nil // the stronger request names the ending
	}
	r.haltWork(halt, terminate)
}

// haltWork ends all work early, or all but exit handlers. The first reason stands.
func (r *Run) haltWork(halt *orchestratorv1.Halt, handlersToo bool) {
	if r.record.Halt != nil && (!handlersToo || r.record.HandlerHalt != nil) {
		return
	}
	r.record.Halt = cmp.Or(r.record.Halt, halt)
	if handlersToo {
		r.record.HandlerHalt = cmp.Or(r.record.HandlerHalt, halt)
	}
	r.record.Interrupted = r.record.Interrupted || r.root == nil || !r.root.ended()
	r.changed = true
	r.wakeInOrder(r.unsettled())
}

func (r *Run) unsettled() []*node {
	var nodes []*node
	for _, n := range r.nodes {
		if !n.record.Settled {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, bySequence)
	return nodes
}

// haltOf returns why a node must end early, or nil.
func (r *Run) haltOf(n *node) *orchestratorv1.Halt { return r.haltOfWork(n.record.InHandler) }

func (r *Run) haltOfWork(inHandler bool) *orchestratorv1.Halt {
	if inHandler {
		return r.record.HandlerHalt
	}
	return r.record.Halt
}

// deadline is when the workflow's activeDeadlineSeconds runs out; zero if that cannot happen any more.
func (r *Run) deadline() time.Time {
	seconds := r.plan.spec.ActiveDeadlineSeconds
	if seconds == nil || r.workflow.Phase != running || r.record.Halt != nil {
		return time.Time{}
	}
	return r.workflow.StartedAt.AsTime().Add(spec.Seconds(*seconds))
}

func (r *Run) enforceDeadline() {
	if deadline := r.deadline(); !Ended(r.workflow.Phase) && !deadline.IsZero() && !r.now.Before(deadline) {
		r.haltWork(&orchestratorv1.Halt{
			Cause:   landfallv1.Cause_CAUSE_DEADLINE,
			Message: fmt.Sprintf("Step exceeded its deadline: the workflow's activeDeadlineSeconds is %d", *r.plan.spec.ActiveDeadlineSeconds),
		}, false)
	}
}

// haltRunaway stops the whole workflow, since failing one branch of an endless tree would not end it.
func (r *Run) haltRunaway(err error, handlersToo bool) {
	r.haltWork(&orchestratorv1.Halt{Cause: landfallv1.Cause_CAUSE_INVALID_SPEC, Message: err.Error()}, handlersToo)
}

// obeyManifest applies, in a run's first turn, the `suspend` and `shutdown` that it was submitted with.
func (r *Run) obeyManifest() {
	if r.workflow.Revision > 0 {
		return
	}
	r.workflow.Suspended = isTrue(r.plan.spec.Suspend)
	strategy := landfallv1.Shutdown_value["SHUTDOWN_"+strings.ToUpper(r.plan.spec.Shutdown)]
	Shutdown{Strategy: landfallv1.Shutdown(strategy)}.apply(r)
}
