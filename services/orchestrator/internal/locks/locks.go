// Package locks owns who gets a lock next: the names of mutexes, semaphores and limits on parallel
// workflows, and the rule by which their queues move.
//
// A ticket asks for several locks, and gets all or none. Tickets are in order of priority, then of
// their workflow's age. One that is near enough the front of a queue keeps that place free while it
// waits for its other locks, so that it cannot be starved. A limit on parallel workflows is the
// exception, both ways: no place under it is kept free, and a ticket that it holds back keeps no
// place elsewhere, since the workflows that do run may need that lock in order to end.
//
// Tickets that wait for each other under those rules are a deadlock, which [Deadlocks] finds.
package locks

import "slices"

// Ticket is a request that waits.
type Ticket struct {
	RunUID string
	Number int64
	NodeID string
	Locks  []string
}

func (t Ticket) is(other Ticket) bool { return t.RunUID == other.RunUID && t.Number == other.Number }

// Queues are the state of all locks.
type Queues interface {
	// Room is a lock's limit, less its holders.
	Room(lock string) (int, error)
	// Waiting returns some of a lock's waiting tickets, in order, after skipping some. None means that there are no more.
	Waiting(lock string, skip int) ([]Ticket, error)
}

// Table is the queues, within a transaction that may change them.
type Table interface {
	Queues
	// Grant makes a ticket a holder of its locks.
	Grant(ticket Ticket) error
}

// Advance grants all that can be granted among the tickets that wait for some locks.
func Advance(table Table, names ...string) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		err := walk(table, name, func(ticket Ticket) (bool, error) { return Offer(table, ticket) })
		if err != nil {
			return err
		}
	}
	return nil
}

// Unblocked returns those locks of a ticket that has just been released whose queues may now move. A limit on
// parallel workflows that had room already was holding nothing back, however long its queue is.
func Unblocked(table Table, released []string) (unblocked []string, err error) {
	for _, name := range released {
		room, err := table.Room(name)
		if err != nil {
			return nil, err
		}
		if !IsQuota(name) || room == 1 {
			unblocked = append(unblocked, name)
		}
	}
	return unblocked, nil
}

// Offer grants a ticket if each of its locks has room for it, and reports whether it did.
func Offer(table Table, ticket Ticket) (bool, error) {
	if held, err := heldBack(table, ticket); err != nil || held {
		return false, err
	}
	for _, name := range ticket.Locks {
		if IsQuota(name) {
			continue
		}
		reached := false
		err := walk(table, name, func(other Ticket) (bool, error) {
			reached = reached || other.is(ticket)
			return false, nil
		})
		if err != nil || !reached {
			return false, err
		}
	}
	return true, table.Grant(ticket)
}

// KeptFor returns the waiters for which a lock is kept free, and which are ahead of all of a run's own.
func KeptFor(queues Queues, name, runUID string) (ahead []Ticket, err error) {
	if IsQuota(name) {
		return nil, nil
	}
	reached := false
	err = walk(queues, name, func(ticket Ticket) (bool, error) {
		if reached = reached || ticket.RunUID == runUID; !reached {
			ahead = append(ahead, ticket)
		}
		return false, nil
	})
	return ahead, err
}

// walk visits the tickets that a lock has room for. visit reports whether it has granted the ticket.
func walk(table Queues, name string, visit func(Ticket) (bool, error)) error {
	room, err := table.Room(name)
	for skip := 0; err == nil && room > 0; {
		var page []Ticket
		if page, err = table.Waiting(name, skip); len(page) == 0 {
			break
		}
		for i := 0; err == nil && room > 0 && i < len(page); i++ {
			var granted, held bool
			if held, err = heldBack(table, page[i]); err == nil && !held {
				granted, err = visit(page[i])
			}
			if granted || (!held && !IsQuota(name)) {
				room--
			}
			if !granted {
				skip++
			}
		}
	}
	return err
}

// heldBack reports whether a limit on parallel workflows has no room for a ticket.
func heldBack(table Queues, ticket Ticket) (bool, error) {
	for _, name := range ticket.Locks {
		if !IsQuota(name) {
			continue
		}
		if room, err := table.Room(name); err != nil || room <= 0 {
			return true, err
		}
	}
	return false, nil
}
