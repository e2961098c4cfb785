package store

import (
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// BoardVersion grows with each transaction that opens the board.
func BoardVersion(r database.Reader) (int64, error) {
	return database.Column[int64](r.Get(`SELECT turn FROM orchestrator_lock_turn`))
}

// HoldersThatWait returns the numbers of the granted tickets of each run that also has a waiting one.
func HoldersThatWait(r database.Reader) (map[string]map[int64]bool, error) {
	held := map[string]map[int64]bool{}
	err := r.Each(func(row database.Row) error {
		var uid string
		var number int64
		err := row.Scan(&uid, &number)
		if held[uid] == nil {
			held[uid] = map[int64]bool{}
		}
		held[uid][number] = true
		return err
	}, `SELECT run_uid, number FROM orchestrator_tickets AS holder
		WHERE granted = TRUE AND EXISTS (SELECT 1 FROM orchestrator_tickets WHERE granted = FALSE AND run_uid = holder.run_uid)`)
	return held, err
}

// WholeBoard returns every lock's limit, and every ticket in queue order, as they were at one instant.
func WholeBoard(r database.Reader) (limits map[string]int, entries []locks.Entry, err error) {
	limits = map[string]int{}
	err = r.Each(func(row database.Row) error {
		var entry locks.Entry
		var lock string
		var limit int
		ticket := &orchestratorv1.Ticket{}
		if err := row.Scan(&lock, &limit, &entry.RunUID, &entry.Granted, &entry.CreatedAt, ticket); err != nil {
			return err
		}
		// A ticket has a row for each of its locks.
		if limits[lock] = limit; lock == ticket.Locks[0].Name {
			entry.Ticket = TicketOf(entry.RunUID, ticket)
			entries = append(entries, entry)
		}
		return nil
	}, `SELECT name, capacity, run_uid, granted, created_at, ticket FROM orchestrator_tickets JOIN orchestrator_locks USING (name)
		ORDER BY precedence, created_at, run_uid, number`)
	return limits, entries, err
}
