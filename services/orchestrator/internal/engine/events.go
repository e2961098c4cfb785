package engine

import (
	"fmt"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Event is something that has happened to a run.
type Event interface {
	apply(r *Run)
}

// AttemptUpdate is the collector's snapshot of an attempt. One that is stale or repeated changes nothing.
type AttemptUpdate struct {
	*orchestratorv1.AttemptSnapshot
}

func (u AttemptUpdate) apply(r *Run) { r.updateAttempt(u.AttemptSnapshot) }

// LookupResult answers one of the Lookups in [Changes]. One that nobody waits for changes nothing.
type LookupResult struct {
	Request *orchestratorv1.LookupRequest
	Answer  *podmanagerv1.Answer
}

func (l LookupResult) apply(r *Run) { r.answer(l.Request, l.Answer) }

// Shutdown is a user's request to end a workflow early.
type Shutdown struct {
	Strategy landfallv1.Shutdown
	Message  string
}

func (s Shutdown) apply(r *Run) { r.shutDown(s.Strategy, s.Message) }

// InboxEvent is an event that another transaction has left for the run.
type InboxEvent struct {
	*orchestratorv1.InboxEvent
}

func (e InboxEvent) apply(r *Run) {
	switch kind := e.Kind.(type) {
	case *orchestratorv1.InboxEvent_Snapshot:
		r.updateAttempt(kind.Snapshot)
	case *orchestratorv1.InboxEvent_LookupResult:
		r.answer(kind.LookupResult.Request, kind.LookupResult.Answer)
	case *orchestratorv1.InboxEvent_Grant:
		r.grant(kind.Grant)
	case *orchestratorv1.InboxEvent_Deadlock:
		r.breakDeadlock(kind.Deadlock)
	case *orchestratorv1.InboxEvent_Terminate:
		r.shutDown(landfallv1.Shutdown_SHUTDOWN_TERMINATE, kind.Terminate)
	}
}

// eventFunc is a request that has been checked against the run already.
type eventFunc func()

func (f eventFunc) apply(*Run) { f() }

// Refusal is the error of a request that the workflow's state does not allow. Nothing has changed.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }
