package locks_test

import (
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// board is a locks.Board in memory. Its entries are in queue order.
type board struct {
	limits  map[string]int
	entries []locks.Entry
}

func (b *board) with(lock string, granted bool) (tickets []locks.Ticket) {
	for _, e := range b.entries {
		if e.Granted == granted && slices.Contains(e.Locks, lock) {
			tickets = append(tickets, e.Ticket)
		}
	}
	return tickets
}

func (b *board) Room(lock string) (int, error) { return b.limits[lock] - len(b.with(lock, true)), nil }

func (b *board) Waiting(lock string, skip int) ([]locks.Ticket, error) {
	return b.with(lock, false)[skip:], nil
}

func (b *board) Grant(ticket locks.Ticket) error {
	b.entries[b.index(ticket)].Granted = true
	return nil
}

func (b *board) index(ticket locks.Ticket) int {
	return slices.IndexFunc(b.entries, func(e locks.Entry) bool { return e.RunUID == ticket.RunUID && e.Number == ticket.Number })
}

func (b *board) without(tickets ...locks.Ticket) *board {
	next := &board{b.limits, slices.Clone(b.entries)}
	for _, ticket := range tickets {
		i := next.index(ticket)
		next.entries = slices.Delete(next.entries, i, i+1)
	}
	return next
}

func inside(inner locks.Entry, holder locks.Ticket) bool {
	return inner.RunUID == holder.RunUID && slices.Contains(inner.Inside, holder.Number)
}

// moves returns each board that can come next: a queue moves, or a holder with nothing left inside it ends.
func (b *board) moves() (next []*board) {
	for _, lock := range slices.Sorted(maps.Keys(b.limits)) {
		moved := b.without()
		_ = locks.Advance(moved, lock) // This board never fails.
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
