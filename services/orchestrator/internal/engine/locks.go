package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// resolveLocks names the locks that a workflow or template wants, and finds their limits.
func (r *Run) resolveLocks(declared *spec.Synchronization, scope expression.Scope, ask oracle) ([]*orchestratorv1.Lock, error) {
	if declared == nil {
		return nil, nil
	}
	wanted, err := expression.SubstituteAll(declared, "synchronization", scope)
	if err != nil {
		return nil, err
	}
	var all []*orchestratorv1.Lock
	for _, mutex := range wanted.Mutexes {
		all = append(all, &orchestratorv1.Lock{Name: locks.Mutex(cmp.Or(mutex.Namespace, r.workflow.Namespace), mutex.Name), Limit: new(int32(1))})
	}
	for i, semaphore := range wanted.Semaphores {
		lock, err := r.resolveSemaphore(semaphore, ask)
		if err != nil {
			return nil, fmt.Errorf("synchronization.semaphores[%d]: %w", i, err)
		}
		all = append(all, lock)
	}
	for _, lock := range all {
		if err := locks.CheckName(lock.Name); err != nil {
			return nil, fmt.Errorf("synchronization: %w", err)
		}
	}
	slices.SortFunc(all, func(a, b *orchestratorv1.Lock) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b *orchestratorv1.Lock) bool { return a.Name == b.Name }), nil
}

func (r *Run) resolveSemaphore(semaphore spec.Semaphore, ask oracle) (*orchestratorv1.Lock, error) {
	namespace, key := cmp.Or(semaphore.Namespace, r.workflow.Namespace), semaphore.ConfigMapKeyRef
	if key == nil {
		name := locks.Database(namespace, semaphore.Database.Key)
		if err := locks.CheckName(name); err != nil {
			return nil, err
		}
		_, err := ask(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Limit{Limit: name}})
		return &orchestratorv1.Lock{Name: name}, err
	}
	if namespace != r.workflow.Namespace {
		return nil, errors.New("a workflow may read no ConfigMap of another namespace: share a database semaphore instead")
	}
	text, err := ask(configMapQuestion(&podmanagerv1.ConfigMapKey{Name: key.Name, Key: key.Key}))
	if err != nil {
		return nil, err
	}
	limit, err := locks.ParseLimit(text)
	return &orchestratorv1.Lock{Name: locks.ConfigMap(namespace, key.Name, key.Key), Limit: &limit}, err
}

// sequenceBits is the part of a ticket's number that is its node's sequence. The rest counts manual retries.
const sequenceBits = 32

// SequenceOf returns the sequence of the node that drew the ticket with a number.
func SequenceOf(ticket int64) int64 { return ticket & (1<<sequenceBits - 1) }

// drawTicket joins the queue for some locks. A Grant follows when it is the ticket's turn.
// The sequence is the node's, or 0 for the workflow.
func (r *Run) drawTicket(sequence int64, nodeID string, wanted []*orchestratorv1.Lock) *orchestratorv1.Ticket {
	number := int64(r.workflow.Retries)<<sequenceBits + sequence
	ticket := &orchestratorv1.Ticket{Number: number, NodeId: nodeID, Locks: wanted, Granted: len(wanted) == 0}
	if !ticket.Granted {
		r.changes.Tickets = append(r.changes.Tickets, ticket)
	}
	return ticket
}

// returnTicket frees the locks of a holder that has ended, or its place in their queues.
func (r *Run) returnTicket(ticket **orchestratorv1.Ticket) {
	if len((*ticket).GetLocks()) > 0 {
		r.changes.Returned = append(r.changes.Returned, (*ticket).Number)
	}
	*ticket = nil
}

// awaiting finds the ticket that some mail is about, with its node unless it is the workflow's.
// The ticket is nil if it does not wait any more.
func (r *Run) awaiting(nodeID string, number int64) (*node, *orchestratorv1.Ticket) {
	ticket, n := r.record.Ticket, r.nodes[nodeID]
	if n != nil {
		ticket = n.record.Ticket
	}
	if ticket == nil || ticket.Number != number || ticket.Granted {
		return nil, nil
	}
	return n, ticket
}

func (r *Run) grant(grant *orchestratorv1.Grant) {
	holder, ticket := r.awaiting(grant.NodeId, grant.Ticket)
	if ticket == nil {
		return
	}
	ticket.Granted = true
	if holder != nil {
		holder.Message = ""
	}
	r.touch(holder)
	r.wake(holder)
}

func lockWait(ticket *orchestratorv1.Ticket) *landfallv1.Wait {
	names := make([]string, len(ticket.Locks))
	for i, lock := range ticket.Locks {
		names[i] = locks.Describe(lock.Name)
	}
	return &landfallv1.Wait{
		Reason: landfallv1.WaitReason_WAIT_REASON_LOCK, Message: "Waiting for " + strings.Join(names, " and "),
		Next: "it starts when it is first in line and there is room",
	}
}
