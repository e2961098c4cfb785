package store

import (
	"cmp"
	"errors"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

const (
	// waitingPage is small, since most often only the first in line matters.
	waitingPage = 16
	// mostLockUses bounds a reply about a wide loop whose every item waits.
	mostLockUses = 1000
)

// Queues reads the locks and their queues.
type Queues struct{ reader database.Reader }

// ReadQueues does not wait for the board, so what it reads may change from one call to the next.
func ReadQueues(r database.Reader) Queues { return Queues{r} }

// Board is the locks and their queues, which one transaction has to itself.
type Board struct {
	Queues

	tx *database.Tx
	// Granted counts the tickets whose runs have been sent mail.
	Granted int
}

// OpenBoard waits for other transactions that use the board to end.
func OpenBoard(tx *database.Tx) (*Board, error) {
	return &Board{Queues: Queues{tx.Reader}, tx: tx}, tx.Exec(`UPDATE orchestrator_lock_turn SET turn = turn + 1`)
}

// Room implements locks.Queues.
func (q Queues) Room(name string) (int, error) {
	room, err := database.Column[int](q.reader.Get(`SELECT capacity - holders FROM orchestrator_locks WHERE name = $1`, name))
	if errors.Is(err, database.ErrNoRows) {
		return 0, nil
	}
	return room, err
}

// Waiting implements locks.Queues.
func (q Queues) Waiting(name string, skip int) ([]locks.Ticket, error) {
	return q.tickets(name, false, skip)
}

// Holding returns the first few of the tickets that hold a lock.
func (q Queues) Holding(name string) ([]locks.Ticket, error) { return q.tickets(name, true, 0) }

func (q Queues) tickets(name string, granted bool, skip int) ([]locks.Ticket, error) {
	return database.All(q.reader, func(row database.Row) (locks.Ticket, error) {
		var uid string
		ticket := &orchestratorv1.Ticket{}
		err := row.Scan(&uid, ticket)
		return TicketOf(uid, ticket), err
	}, `SELECT run_uid, ticket FROM orchestrator_tickets WHERE name = $1 AND granted = $2
		ORDER BY precedence, created_at, run_uid, number LIMIT $3 OFFSET $4`, name, granted, waitingPage, skip)
}

// TicketOf is a run's ticket as package locks sees it.
func TicketOf(uid string, ticket *orchestratorv1.Ticket) locks.Ticket {
	names := make([]string, len(ticket.Locks))
	for i, lock := range ticket.Locks {
		names[i] = lock.Name
	}
	return locks.Ticket{RunUID: uid, Number: ticket.Number, NodeID: ticket.NodeId, Locks: names}
}

// Grant implements locks.Board, and leaves word for the ticket's run.
func (b *Board) Grant(ticket locks.Ticket) error {
	for _, name := range ticket.Locks {
		if err := b.tx.Exec(`UPDATE orchestrator_locks SET holders = holders + 1 WHERE name = $1`, name); err != nil {
			return err
		}
	}
	if err := b.tx.Exec(`UPDATE orchestrator_tickets SET granted = TRUE WHERE run_uid = $1 AND number = $2`, ticket.RunUID, ticket.Number); err != nil {
		return err
	}
	b.Granted++
	grant := &orchestratorv1.Grant{NodeId: ticket.NodeID, Ticket: ticket.Number}
	return Post(b.tx, ticket.RunUID, &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Grant{Grant: grant}})
}

// Join puts a ticket in its locks' queues, and returns the locks whose limits it has changed.
func (b *Board) Join(workflow *landfallv1.Workflow, ticket *orchestratorv1.Ticket) (changed []string, err error) {
	for _, lock := range ticket.Locks {
		err := b.tx.Exec(`INSERT INTO orchestrator_locks VALUES ($1, $2, 0, FALSE) ON CONFLICT DO NOTHING`, lock.Name, lock.GetLimit())
		if err != nil {
			return nil, err
		}
		if lock.Limit != nil {
			if resized, err := b.Resize(lock.Name, *lock.Limit); err != nil {
				return nil, err
			} else if resized {
				changed = append(changed, lock.Name)
			}
		}
		err = b.tx.Exec(`INSERT INTO orchestrator_tickets VALUES ($1, $2, $3, FALSE, $4, $5, $6)`,
			workflow.Uid, ticket.Number, lock.Name, -int64(workflow.Priority), stampMicros(workflow.CreatedAt), ticket)
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// Resize changes the limit of a lock that has a row which Keep did not make, and reports whether it was another.
func (b *Board) Resize(name string, limit int32) (bool, error) {
	count, err := b.tx.Count(`UPDATE orchestrator_locks SET capacity = $1 WHERE name = $2 AND capacity <> $1 AND NOT kept`, limit, name)
	return count > 0, err
}

// Leave takes one of a run's tickets off the board, and returns its locks.
func (b *Board) Leave(uid string, number int64) ([]string, error) {
	err := b.tx.Exec(`UPDATE orchestrator_locks SET holders = holders - 1
		WHERE name IN (SELECT name FROM orchestrator_tickets WHERE run_uid = $1 AND number = $2 AND granted)`, uid, number)
	if err != nil {
		return nil, err
	}
	names, err := database.All(b.tx.Reader, database.Column[string],
		`DELETE FROM orchestrator_tickets WHERE run_uid = $1 AND number = $2 RETURNING name`, uid, number)
	for _, name := range names {
		err = cmp.Or(err, b.tx.Exec(`DELETE FROM orchestrator_locks
			WHERE name = $1 AND NOT kept AND NOT EXISTS (SELECT 1 FROM orchestrator_tickets WHERE name = $1)`, name))
	}
	return names, err
}

// Keep gives a lock a limit, and a row that outlives its tickets.
func (b *Board) Keep(name string, limit int32) error {
	return b.tx.Exec(`INSERT INTO orchestrator_locks VALUES ($1, $2, 0, TRUE) ON CONFLICT (name) DO UPDATE SET capacity = $2, kept = TRUE`, name, limit)
}

// Drop undoes Keep, for a lock that has no tickets.
func (b *Board) Drop(name string) error {
	return b.tx.Exec(`DELETE FROM orchestrator_locks WHERE name = $1`, name)
}

// LockUses returns the mutexes and semaphores on a run's tickets.
func LockUses(r database.Reader, uid string) ([]*landfallv1.LockUse, error) {
	uses, err := database.All(r, func(row database.Row) (*landfallv1.LockUse, error) {
		use, ticket := &landfallv1.LockUse{}, &orchestratorv1.Ticket{}
		err := row.Scan(&use.Name, &use.Held, ticket)
		use.NodeId = ticket.NodeId
		return use, err
	}, `SELECT name, granted, ticket FROM orchestrator_tickets WHERE run_uid = $1 ORDER BY granted DESC, number, name LIMIT $2`, uid, mostLockUses)
	return slices.DeleteFunc(uses, func(use *landfallv1.LockUse) bool { return locks.IsQuota(use.Name) }), err
}

// KeptLock returns the limit and the counts of a lock that Keep has made, or ErrNotFound.
func KeptLock(r database.Reader, name string) (*landfallv1.Semaphore, error) {
	semaphore := &landfallv1.Semaphore{}
	err := r.Get(`SELECT capacity, holders, (SELECT COUNT(*) FROM orchestrator_tickets WHERE name = $1 AND granted = FALSE)
		FROM orchestrator_locks WHERE name = $1 AND kept`, name).Scan(&semaphore.Limit, &semaphore.Holders, &semaphore.Waiters)
	return semaphore, notFound(err)
}

// AwaitedLocks returns the locks that some ticket waits for.
func AwaitedLocks(r database.Reader) ([]string, error) {
	return database.All(r, database.Column[string], `SELECT name FROM orchestrator_locks AS l
		WHERE EXISTS (SELECT 1 FROM orchestrator_tickets WHERE name = l.name AND granted = FALSE)`)
}
