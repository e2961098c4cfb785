package engine

import (
	"errors"
	"fmt"
	"slices"
)

// rejoin takes a reopened node back into the run, from the outside in, and reports whether it is back.
func (r *Run) rejoin(n *node) bool {
	halted := r.haltOf(n) != nil
	if !halted && (!r.record.Ready || (n.parent != nil && n.parent.record.Reopened)) {
		return false
	}
	if !halted && !n.ended() && r.template(n) != nil {
		// A node keeps its place while it queues for locks: whatever took that place might want them too.
		if n.isCall() && n.record.Ticket == nil && !r.roomInTemplate(n) {
			return false
		}
		held, err := r.rebind(n)
		switch {
		case errors.Is(err, errUnanswered):
			r.wait(n, lookupWait(n.record.LookupList), noLimit)
			return false
		case err != nil:
			r.haltRunaway(err, false)
		case !held:
			return false
		}
	}
	n.record.Reopened, n.record.Cleared, n.record.HeldBy = false, true, noLimit
	r.touch(n)
	r.wakeInOrder(slices.DeleteFunc(slices.Clone(n.members), func(member *node) bool { return !member.record.Reopened }))
	return true
}

// rebind works a node's inputs out again, since the workflow's parameters may be new, and reports
// whether it holds its locks.
func (r *Run) rebind(n *node) (bool, error) {
	if n.isTry() {
		inputs, err := r.tryInputs(n.parent, len(n.parent.members)-1, n.Id, r.oracle(n))
		if err == nil {
			n.Inputs = inputs
		}
		return err == nil, err
	}
	at := placement{name: n.Name, boundary: n.boundary, step: n.record.Step}
	target, inputs, err := r.prepareCall(at, n.Id, r.invocationOf(n), r.oracle(n))
	if err != nil {
		return false, err
	}
	if target.template != r.template(n) {
		return false, fmt.Errorf("the new parameters make %s call another template: resubmit the workflow instead", n.DisplayName)
	}
	n.Inputs = inputs
	if memo := n.Memoization; memo != nil {
		if key, _ := resolveMemoKey(target.template.Memoize, r.templateScope(n)); key.GetKey() != memo.Key || key.GetCache() != memo.Cache {
			n.Memoization = nil // its outputs will be those of neither key
		}
	}
	r.touch(n)
	return r.acquire(n, target.template.Synchronization)
}
