package engine

import (
	"fmt"
	"slices"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// acquire reports whether a node holds its template's locks. If not, it waits for them.
func (r *Run) acquire(n *tree.Node) (bool, error) {
	declared := n.Template().Synchronization
	if declared == nil {
		return true, nil
	}
	if n.Record.Ticket == nil {
		wanted, err := tickets.Resolve(declared, r.workflow.Namespace, r.scopes.Template(n), r.lookUpFor(n))
		if err != nil {
			return false, err
		}
		n.Record.Ticket = tickets.New(r.workflow, n.Node, wanted)
		r.changes.queue(n.Record.Ticket)
		n.Touch()
	}
	if !n.Record.Ticket.Granted {
		wait := tickets.Wait(n.Record.Ticket.Locks)
		n.Message = wait.Message
		n.WaitFor(wait)
	}
	return n.Record.Ticket.Granted, nil
}

// admit reports whether the workflow holds its locks, and its place among those that may run at once.
// If not, it waits for them.
func (r *Run) admit() (bool, error) {
	if r.Planner != nil {
		return true, r.Planner.Admit(r.scopes.Global())
	}
	quotas := tickets.Quotas{Namespace: r.workflow.Namespace, InAll: r.settings.Parallelism, InNamespace: r.settings.NamespaceParallelism}
	if r.record.Ticket == nil {
		wanted, err := tickets.Resolve(r.spec.Synchronization, r.workflow.Namespace, r.scopes.Global(), r.lookUpFor(nil))
		if err != nil {
			return false, fmt.Errorf("spec.%w", err)
		}
		if !r.record.Chore {
			wanted = quotas.Add(wanted)
		}
		r.record.Ticket, r.changed = tickets.New(r.workflow, nil, wanted), true
		r.changes.queue(r.record.Ticket)
	}
	if !r.record.Ticket.Granted {
		wait := quotas.Wait(r.record.Ticket.Locks)
		r.workflow.Message = wait.Message
		r.waitAsWorkflow(wait)
	}
	return r.record.Ticket.Granted, nil
}

// ticketOf returns a node with its ticket or, if no node has the ID, the workflow's ticket.
func (r *Run) ticketOf(nodeID string) (*tree.Node, *orchestratorv1.Ticket) {
	if n := r.tree.Node(nodeID); n != nil {
		return n, n.Record.Ticket
	}
	return nil, r.record.Ticket
}

func (r *Run) grant(grant *orchestratorv1.Grant) {
	holder, ticket := r.ticketOf(grant.NodeId)
	if !tickets.Waits(ticket, grant.Ticket) {
		return
	}
	ticket.Granted = true
	if holder != nil {
		holder.Message = ""
	}
	r.touch(holder)
	holder.Wake()
}

// Nesting says, for each ticket that waits, which of the held ones cannot be returned before it. All are
// given by their numbers.
func (r *Run) Nesting(held map[int64]bool) map[int64][]int64 {
	return tickets.Nesting(r.record, r.tree, held)
}

// breakDeadlock ends the waiter whose ticket was taken out of its queues.
func (r *Run) breakDeadlock(deadlock *orchestratorv1.Deadlock) {
	n, ticket := r.ticketOf(deadlock.NodeId)
	if !tickets.Waits(ticket, deadlock.Ticket) {
		return
	}
	how := status.Because(landfallv1.Cause_CAUSE_DEADLOCK, deadlock.Message)
	if n == nil {
		r.closeReopened(r.tree.Root, how)
		r.endWorkflow(how)
		return
	}
	for _, member := range n.Members {
		r.closeReopened(member, how)
	}
	n.Record.Reopened = false
	r.end(n, how)
	n.Wake()
}

// closeReopened settles what a manual retry had opened again inside a waiter, and so never came to run.
func (r *Run) closeReopened(n *tree.Node, how status.Outcome) {
	if n == nil || !n.Record.Reopened {
		return
	}
	for _, member := range slices.Backward(n.Members) {
		r.closeReopened(member, how)
	}
	if !n.Ended() {
		n.Close(how, r.stamp)
		r.changes.returnTicket(&n.Record.Ticket)
	}
	n.Record.Reopened, n.Record.Settled = false, true
	r.changes.Settled = append(r.changes.Settled, n.Node)
	n.Touch()
}
