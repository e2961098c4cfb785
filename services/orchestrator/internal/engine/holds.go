package engine

import (
	"slices"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// Hold keeps a ticket on the board, after its holder has gone, until an attempt has ended.
type Hold struct {
	Ticket    int64
	AttemptID string
}

// Holds returns, for a run that goes without waiting for its attempts, each ticket with each open
// attempt that runs under it. It needs the unsettled nodes alone, and none of the run's templates.
func Holds(record *orchestratorv1.RunRecord, nodes []*orchestratorv1.NodeRecord) (holds []Hold) {
	byID := make(map[string]*orchestratorv1.NodeRecord, len(nodes))
	for _, n := range nodes {
		byID[n.GetNode().GetId()] = n
	}
	for _, n := range nodes {
		attempts := n.GetNode().GetAttempts()
		if len(attempts) == 0 || attempts[len(attempts)-1].FinishedAt != nil {
			continue
		}
		under := func(ticket *orchestratorv1.Ticket) {
			if ticket.GetGranted() && len(ticket.Locks) > 0 {
				holds = append(holds, Hold{ticket.Number, attempts[len(attempts)-1].Id})
			}
		}
		under(record.Ticket)
		for outer := n; outer != nil; outer = byID[outer.Node.ParentId] {
			under(outer.Ticket)
		}
	}
	return holds
}

// underLock reports whether a node's ending may free a mutex or a semaphore.
func (r *Run) underLock(n *node) bool {
	for ; n != nil; n = n.parent {
		if len(n.record.Ticket.GetLocks()) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(r.record.Ticket.GetLocks(), func(lock *orchestratorv1.Lock) bool { return !locks.IsQuota(lock.Name) })
}
