package standalone

import (
	"cmp"
	"maps"
	"slices"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// pageSize is how many waiters are copied at a time, so that a grant does not cost the length of its queue.
const pageSize = 16

// lockTable is a [locks.Table] of one run, whose tickets queue in the order of their numbers. It never fails.
type lockTable struct {
	queues  map[string]*queue
	entries map[int64]*locks.Entry
	// granted are the tickets whose run has yet to be told.
	granted []locks.Ticket
}

type queue struct {
	limit, holders int
	waiting        []locks.Ticket
}

func (q *queue) place(number int64) (int, bool) {
	return slices.BinarySearchFunc(q.waiting, number, func(t locks.Ticket, number int64) int { return cmp.Compare(t.Number, number) })
}

func (q *queue) leave(number int64) {
	if i, found := q.place(number); found && i == 0 {
		q.waiting = q.waiting[1:]
	} else if found {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
}

func (t *lockTable) Room(lock string) (int, error) {
	return t.queues[lock].limit - t.queues[lock].holders, nil
}

func (t *lockTable) Waiting(lock string, skip int) ([]locks.Ticket, error) {
	rest := t.queues[lock].waiting[skip:]
	return slices.Clone(rest[:min(len(rest), pageSize)]), nil
}

func (t *lockTable) Grant(ticket locks.Ticket) error {
	for _, lock := range ticket.Locks {
		t.queues[lock].leave(ticket.Number)
		t.queues[lock].holders++
	}
	t.entries[ticket.Number].Granted, t.granted = true, append(t.granted, ticket)
	return nil
}

// release removes a ticket, and returns its locks.
func (t *lockTable) release(number int64) []string {
	entry := t.entries[number]
	if entry == nil {
		return nil
	}
	for _, lock := range entry.Locks {
		if t.queues[lock].leave(number); entry.Granted {
			t.queues[lock].holders--
		}
	}
	delete(t.entries, number)
	return entry.Locks
}

// enqueue adds a ticket, and returns its locks.
func (s *Server) enqueue(request *orchestratorv1.Ticket) []string {
	t, ticket := &s.table, locks.Ticket{Number: request.Number, NodeID: request.NodeId}
	if t.entries == nil {
		t.queues, t.entries = map[string]*queue{}, map[int64]*locks.Entry{}
	}
	for _, lock := range request.Locks {
		ticket.Locks = append(ticket.Locks, lock.Name)
	}
	for _, lock := range request.Locks {
		q := cmp.Or(t.queues[lock.Name], &queue{})
		if q.limit = int(lock.GetLimit()); lock.Limit == nil {
			q.limit = int(s.limit(lock.Name))
		}
		i, _ := q.place(ticket.Number)
		t.queues[lock.Name], q.waiting = q, slices.Insert(q.waiting, i, ticket)
	}
	t.entries[ticket.Number] = &locks.Entry{Ticket: ticket}
	return ticket.Locks
}

func (s *Server) moveQueues(added []*orchestratorv1.Ticket, returned []int64) {
	var changed []string
	for _, ticket := range added {
		changed = append(changed, s.enqueue(ticket)...)
	}
	for _, number := range returned {
		changed = append(changed, s.table.release(number)...)
	}
	_ = locks.Advance(&s.table, changed...)
	for _, ticket := range s.table.granted {
		s.send(&orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Grant{Grant: &orchestratorv1.Grant{NodeId: ticket.NodeID, Ticket: ticket.Number}}})
	}
	s.table.granted = nil
}

// Tickets counts the tickets that wait or hold.
func (s *Server) Tickets() int { return len(s.table.entries) }

// BreakDeadlocks sends the run the victims of its deadlocks. Its cost is in proportion to the run's size, if a ticket waits.
func (s *Server) BreakDeadlocks(run *engine.Run, userOf func(locks.Ticket) locks.User) {
	held := map[int64]bool{}
	for number, entry := range s.table.entries {
		if entry.Granted {
			held[number] = true
		}
	}
	if len(held) == len(s.table.entries) {
		return
	}
	nesting, limits := run.Nesting(held), map[string]int{}
	var entries []locks.Entry
	for _, number := range slices.Sorted(maps.Keys(s.table.entries)) {
		entry := *s.table.entries[number]
		entry.Inside = nesting[number]
		entries = append(entries, entry)
	}
	for lock, q := range s.table.queues {
		limits[lock] = q.limit
	}
	var victims []int64
	for _, deadlock := range locks.Deadlocks(limits, entries) {
		message := deadlock.Message(userOf)
		for _, victim := range deadlock.Victims {
			event := &orchestratorv1.Deadlock{NodeId: victim.NodeID, Ticket: victim.Number, Message: message}
			s.send(&orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Deadlock{Deadlock: event}})
			victims = append(victims, victim.Number)
		}
	}
	s.moveQueues(nil, victims)
}
