package engine

import (
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// InboxEvent is an event that another transaction has left for the run.
type InboxEvent struct {
	*orchestratorv1.InboxEvent
}

func (m InboxEvent) apply(r *Run) {
	switch kind := m.Kind.(type) {
	case *orchestratorv1.InboxEvent_Snapshot:
		AttemptUpdate{kind.Snapshot}.apply(r)
	case *orchestratorv1.InboxEvent_LookupResult:
		LookupResult{kind.LookupResult.Request, kind.LookupResult.Answer}.apply(r)
	case *orchestratorv1.InboxEvent_Grant:
		r.grant(kind.Grant)
	case *orchestratorv1.InboxEvent_Deadlock:
		r.breakDeadlock(kind.Deadlock)
	case *orchestratorv1.InboxEvent_Terminate:
		Shutdown{Strategy: landfallv1.Shutdown_SHUTDOWN_TERMINATE, Message: kind.Terminate}.apply(r)
	}
}
