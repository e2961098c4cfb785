package locks_test

import (
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// table is a locks.Table in memory. Its entries are in queue order.
type table struct {
	limits  map[string]int
	entries []locks.Entry
}

func (b *table) with(lock string, granted bool) (tickets []locks.Ticket) {
	for _, e := range b.entries {
		if e.Granted == granted && slices.Contains(e.Locks, lock) {
			tickets = append(tickets, e.Ticket)
		}
	}
	return tickets
}

func (b *table) Room(lock string) (int, error) { return b.limits[lock] - len(b.with(lock, true)), nil }

func (b *table) Waiting(lock string, skip int) ([]locks.Ticket, error) {
	return b.with(lock, false)[skip:], nil
}

func (b *table) Grant(ticket locks.Ticket) error {
	b.entries[b.index(ticket)].Granted = true
	return nil
}

func (b *table) index(ticket locks.Ticket) int {
	return slices.IndexFunc(b.entries, func(e locks.Entry) bool { return e.RunUID == ticket.RunUID && e.Number == ticket.Number })
}

func (b *table) without(tickets ...locks.Ticket) *table {
	next := &table{b.limits, slices.Clone(b.entries)}
	for _, ticket := range tickets {
		i := next.index(ticket)
		next.entries = slices.Delete(next.entries, i, i+1)
	}
	return next
}

func inside(inner locks.Entry, holder locks.Ticket) bool {
	return inner.RunUID == holder.RunUID && slices.Contains(inner.Inside, holder.Number)
}

// moves returns each table that can come next: a queue moves, or a holder with nothing left inside it ends.
func (b *table) moves() (next []*table) {
	for _, lock := range slices.Sorted(maps.Keys(b.limits)) {
		moved := b.without()
		_ = locks.Advance(moved, lock) // This table never fails.
		if !slices.EqualFunc(moved.entries, b.entries, func(x, y locks.Entry) bool { return x.Granted == y.Granted }) {
			next = append(next, moved)
		}
	}
	for _, e := range b.entries {
		if e.Granted && !slices.ContainsFunc(b.entries, func(other locks.Entry) bool { return inside(other, e.Ticket) }) {
			next = append(next, b.without(e.Ticket))
		}
	}
	return next
}
