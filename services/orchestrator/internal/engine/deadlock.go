package engine

import (
	"slices"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Nesting says, for each ticket that waits, which of the held ones cannot be returned until it has
// had its turn. All are given by their numbers.
func (r *Run) Nesting(held map[int64]bool) map[int64][]int64 {
	h := holders{run: r, held: held, daemons: map[*node][]int64{}}
	var waiters []*node
	for _, n := range r.nodes {
		switch ticket := n.record.Ticket; {
		case h.holds(ticket) && h.isDaemon(n):
			h.daemons[n.boundary] = append(h.daemons[n.boundary], ticket.Number)
		case ticket != nil && !ticket.Granted && !h.holds(ticket):
			waiters = append(waiters, n)
		}
	}
	nesting := map[int64][]int64{}
	for _, n := range waiters {
		if around := h.around(n); len(around) > 0 {
			nesting[n.record.Ticket.Number] = around
		}
	}
	return nesting
}

// holders are the tickets that a run holds.
type holders struct {
	run  *Run
	held map[int64]bool
	// daemons hold theirs until the Steps or DAG node that they are in has nothing else to do.
	daemons map[*node][]int64
}

func (h holders) holds(ticket *orchestratorv1.Ticket) bool {
	return ticket != nil && h.held[ticket.Number]
}

func (h holders) isDaemon(n *node) bool {
	template := h.run.template(n)
	return n.isCall() && template != nil && isTrue(template.Daemon)
}

// around returns the tickets that wait for a node. No node waits for its own hooks before it frees
// its locks, and no daemon is kept up for the hooks of a daemon beside it.
func (h holders) around(n *node) (numbers []int64) {
	inDaemonsHook := false
	for ; n.parent != nil; n = n.parent {
		if n.Hook != "" {
			inDaemonsHook = h.isDaemon(n.parent)
			continue
		}
		if ticket := n.parent.record.Ticket; h.holds(ticket) {
			numbers = append(numbers, ticket.Number)
		}
		if n.parent.frame != nil {
			if !inDaemonsHook {
				numbers = append(numbers, h.daemons[n.parent]...)
			}
			inDaemonsHook = false
		}
	}
	if ticket := h.run.record.Ticket; h.holds(ticket) {
		numbers = append(numbers, ticket.Number)
	}
	return numbers
}

// breakDeadlock ends the waiter whose ticket was taken off the board.
func (r *Run) breakDeadlock(deadlock *orchestratorv1.Deadlock) {
	n, ticket := r.awaiting(deadlock.NodeId, deadlock.Ticket)
	if ticket == nil {
		return
	}
	how := because(landfallv1.Cause_CAUSE_DEADLOCK, deadlock.Message)
	if n == nil {
		r.closeReopened(r.root, how)
		r.endWorkflow(how)
		return
	}
	for _, member := range n.members {
		r.closeReopened(member, how)
	}
	n.record.Reopened = false
	r.end(n, how)
	r.wake(n)
}

// closeReopened settles what a manual retry had opened again inside a waiter, and so never came to run.
func (r *Run) closeReopened(n *node, how outcome) {
	if n == nil || !n.record.Reopened {
		return
	}
	for _, member := range slices.Backward(n.members) {
		r.closeReopened(member, how)
	}
	if !n.ended() {
		r.close(n, how)
	}
	n.record.Reopened, n.record.Settled = false, true
	r.changes.Settled = append(r.changes.Settled, n.Node)
	r.touch(n)
}
