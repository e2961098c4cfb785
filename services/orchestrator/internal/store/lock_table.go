package store

import (
	"cmp"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// LockTable is the locks and their queues, which one transaction has to itself.
type LockTable struct {
	Queues

	Tx *database.Tx
	// Granted are the tickets that this transaction has granted, whose runs must be told.
	Granted []locks.Ticket
}

// OpenLockTable waits for the other transactions that use the table to end.
func OpenLockTable(tx *database.Tx) (*LockTable, error) {
	return &LockTable{Queues: Queues{tx.Reader}, Tx: tx}, tx.Exec(`UPDATE orchestrator_lock_turn SET turn = turn + 1`)
}

// Enqueue puts a ticket in its locks' queues, and returns the locks whose limits it has changed.
func (t *LockTable) Enqueue(workflow *landfallv1.Workflow, ticket *orchestratorv1.Ticket) (changed []string, err error) {
	for _, lock := range ticket.Locks {
		err := t.Tx.Exec(`INSERT INTO orchestrator_locks VALUES ($1, $2, 0, FALSE) ON CONFLICT DO NOTHING`, lock.Name, lock.GetLimit())
		if err != nil {
			return nil, err
		}
		if lock.Limit != nil {
			if resized, err := t.Resize(lock.Name, *lock.Limit); err != nil {
				return nil, err
			} else if resized {
				changed = append(changed, lock.Name)
			}
		}
		err = t.Tx.Exec(`INSERT INTO orchestrator_tickets VALUES ($1, $2, $3, FALSE, $4, $5, $6)`,
			workflow.Uid, ticket.Number, lock.Name, -int64(workflow.Priority), stampMicros(workflow.CreatedAt), ticket)
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// Grant implements locks.Table.
func (t *LockTable) Grant(ticket locks.Ticket) error {
	for _, name := range ticket.Locks {
		if err := t.Tx.Exec(`UPDATE orchestrator_locks SET holders = holders + 1 WHERE name = $1`, name); err != nil {
			return err
		}
	}
	t.Granted = append(t.Granted, ticket)
	return t.Tx.Exec(`UPDATE orchestrator_tickets SET granted = TRUE WHERE run_uid = $1 AND number = $2`, ticket.RunUID, ticket.Number)
}

// Release removes one of a run's tickets, and returns its locks.
func (t *LockTable) Release(uid string, number int64) ([]string, error) {
	err := t.Tx.Exec(`UPDATE orchestrator_locks SET holders = holders - 1
		WHERE name IN (SELECT name FROM orchestrator_tickets WHERE run_uid = $1 AND number = $2 AND granted)`, uid, number)
	if err != nil {
		return nil, err
	}
	names, err := database.All(t.Reader, database.Column[string],
		`DELETE FROM orchestrator_tickets WHERE run_uid = $1 AND number = $2 RETURNING name`, uid, number)
	for _, name := range names {
		err = cmp.Or(err, t.Tx.Exec(`DELETE FROM orchestrator_locks
			WHERE name = $1 AND NOT kept AND NOT EXISTS (SELECT 1 FROM orchestrator_tickets WHERE name = $1)`, name))
	}
	return names, err
}

// Resize changes the limit of a lock that has none from SetLimit, and reports whether that changed anything.
func (t *LockTable) Resize(name string, limit int32) (bool, error) {
	count, err := t.Tx.Count(`UPDATE orchestrator_locks SET capacity = $1 WHERE name = $2 AND capacity <> $1 AND NOT kept`, limit, name)
	return count > 0, err
}

// SetLimit gives a lock a limit, and a row that outlives its tickets.
func (t *LockTable) SetLimit(name string, limit int32) error {
	return t.Tx.Exec(`INSERT INTO orchestrator_locks VALUES ($1, $2, 0, TRUE) ON CONFLICT (name) DO UPDATE SET capacity = $2, kept = TRUE`, name, limit)
}

// UnsetLimit undoes SetLimit, and leaves a lock that has tickets with another limit.
func (t *LockTable) UnsetLimit(name string, limit int32) error {
	if err := t.Tx.Exec(`UPDATE orchestrator_locks SET kept = FALSE, capacity = $2 WHERE name = $1`, name, limit); err != nil {
		return err
	}
	return t.Tx.Exec(`DELETE FROM orchestrator_locks WHERE name = $1 AND NOT EXISTS (SELECT 1 FROM orchestrator_tickets WHERE name = $1)`, name)
}

// Delete undoes SetLimit, for a lock that has no tickets.
func (t *LockTable) Delete(name string) error {
	return t.Tx.Exec(`DELETE FROM orchestrator_locks WHERE name = $1`, name)
}

// DeferReleases keeps some of a workflow's tickets until some attempts have ended.
func (t *LockTable) DeferReleases(workflow *landfallv1.Workflow, releases []tickets.DeferredRelease) error {
	for _, release := range releases {
		err := t.Tx.Exec(`INSERT INTO orchestrator_holds VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			workflow.Uid, release.AttemptID, release.Ticket, workflow.Namespace, workflow.Name)
		if err != nil {
			return err
		}
	}
	return nil
}

// EndAttempt records that an attempt has ended, and returns the tickets whose release waited for no other.
func (t *LockTable) EndAttempt(uid, attemptID string) ([]int64, error) {
	numbers, err := database.All(t.Reader, database.Column[int64], `SELECT number FROM orchestrator_holds AS own
		WHERE run_uid = $1 AND attempt_id = $2
			AND NOT EXISTS (SELECT 1 FROM orchestrator_holds WHERE run_uid = $1 AND number = own.number AND attempt_id <> $2)`, uid, attemptID)
	if err != nil {
		return nil, err
	}
	return numbers, t.Tx.Exec(`DELETE FROM orchestrator_holds WHERE run_uid = $1 AND attempt_id = $2`, uid, attemptID)
}
