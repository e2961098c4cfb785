package engine

import (
	"slices"
	"time"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Audit looks for nodes that nothing would ever wake, and repairs them. There should be none: it is
// the check on the promise that every wait has a reason and something that ends it.
func (r *Run) Audit(now time.Time) (changes Changes, repaired int) {
	stranded := r.stranded()
	repaired = len(stranded)
	if !Ended(r.workflow.Phase) && len(r.unsettled()) == 0 && r.workflow.Wait.GetReason() == landfallv1.WaitReason_WAIT_REASON_CHILDREN {
		repaired++ // the workflow itself waits for nothing
	}
	return r.Apply(now, repair(stranded)), repaired
}

func (r *Run) stranded() []*node {
	return slices.DeleteFunc(r.unsettled(), r.willBeWoken)
}

// willBeWoken reports whether something is bound to look at an unsettled node again.
func (r *Run) willBeWoken(n *node) bool {
	switch {
	case n.record.Reopened || openLookup(n.record.LookupList) != nil:
		return true
	case n.ended():
		return !allSettled(n.hooks)
	case n.Wait.GetReason() == landfallv1.WaitReason_WAIT_REASON_UNSPECIFIED:
		return false
	case n.record.HeldBy == templateLimit:
		return n.limitedBy().frame.active > 0
	case n.record.Ticket != nil && !n.record.Ticket.Granted:
		return true
	case n.Type == containerNode || n.Type == suspendNode:
		return n.Type == suspendNode || !n.parent.ended()
	case n.Type == retryNode && len(n.members) > 0 && !n.lastMember().record.Settled:
		return true
	default:
		return (n.record.Closing && len(n.frame.daemons) > 0) || n.open > 0 || n.openAttempt() != nil || n.record.WakeAt != nil || n.record.HeldBy == runLimit
	}
}

// repair advances stranded nodes, and ends those for which that changes nothing.
type repair []*node

func (stranded repair) apply(r *Run) {
	for _, n := range slices.Backward(stranded) {
		if r.advance(n); !n.ended() && !r.willBeWoken(n) && n.open == 0 && n.openAttempt() == nil {
			r.end(n, because(landfallv1.Cause_CAUSE_INTERNAL, "the node waited for nothing; please report this as a bug in Landfall"))
			r.wake(n)
		}
	}
}
