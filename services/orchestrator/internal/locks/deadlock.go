package locks

import (
	"cmp"
	"slices"
)

// Entry is a ticket in the table, granted or not.
type Entry struct {
	Ticket

	Granted bool
	// CreatedAt is when its workflow was created, on any scale.
	CreatedAt int64
	// Inside are the numbers of the same run's holders that cannot end while this ticket waits.
	Inside []int64
}

// Deadlock is a cycle that none of its waiters can leave, and how to break it.
type Deadlock struct {
	// Victims must end. The first is the youngest waiter. Any others are of its workflow, and wait
	// for the same locks inside the same holders, as the items of a loop do.
	Victims []Ticket
	// Cycle starts at the first victim. Each link's blocker is the next link's waiter, or has it inside.
	Cycle []Link
}

// Link is one wait in a cycle.
type Link struct {
	Waiter  Ticket
	Lock    string
	Blocker Ticket
	// Held is false if the blocker is an earlier waiter, for which the lock is kept free.
	Held bool
}

// Deadlocks finds the deadlocks among all of a table's tickets, which come in queue order. Its cost
// is in proportion to its input.
//
// It leaves out a cycle that also waits for another deadlock, since breaking that one may free it.
// So it must be called again once the victims have gone.
func Deadlocks(limits map[string]int, entries []Entry) []Deadlock {
	s := newSimulation(limits, entries)
	var found []Deadlock
	for _, knot := range knots(s.waits()) {
		waiters := slices.DeleteFunc(slices.Clone(knot), func(v *vertex) bool { return v.ticket == nil || v.ticket.Granted })
		youngest := slices.MaxFunc(waiters, func(a, b *vertex) int { return byAge(a.ticket.Entry, b.ticket.Entry) })
		deadlock := Deadlock{Victims: []Ticket{youngest.ticket.Ticket}, Cycle: links(shortestCycle(youngest))}
		for _, v := range waiters {
			if v != youngest && alike(v.ticket, youngest.ticket) {
				deadlock.Victims = append(deadlock.Victims, v.ticket.Ticket)
			}
		}
		found = append(found, deadlock)
	}
	return found
}

// byAge puts the oldest first.
func byAge(a, b *Entry) int {
	return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.RunUID, b.RunUID), cmp.Compare(a.Number, b.Number))
}

// alike reports whether, of two waiters in one knot, either would take the other's place in each cycle.
func alike(a, b *ticketState) bool {
	inKnot := func(t *ticketState) []*ticketState {
		return slices.DeleteFunc(slices.Clone(t.holders), func(holder *ticketState) bool { return holder.vertex.component != t.vertex.component })
	}
	return a.RunUID == b.RunUID && len(a.occupies)+len(b.occupies) == 0 && slices.Equal(a.Locks, b.Locks) && slices.Equal(inKnot(a), inKnot(b))
}

// links reads a cycle, in which each lock stands between its waiter and its blocker.
func links(cycle []*vertex) (all []Link) {
	for i, v := range cycle {
		if v.ticket == nil {
			blocker := cycle[(i+1)%len(cycle)].ticket
			all = append(all, Link{Waiter: cycle[i-1].ticket.Ticket, Lock: v.lock, Blocker: blocker.Ticket, Held: blocker.Granted})
		}
	}
	return all
}
