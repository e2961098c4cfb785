package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

const (
	// waitingPage is small, since most often only the first in the queue matters.
	waitingPage = 16
	// maxLockUses bounds a reply about a wide loop whose every item waits.
	maxLockUses = 1000
)

// Queues reads the locks and their queues. Outside a LockTable, they may change from one call to the next.
type Queues struct{ Reader database.Reader }

// Room implements locks.Queues.
func (q Queues) Room(name string) (int, error) {
	room, err := database.Column[int](q.Reader.Get(`SELECT capacity - holders FROM orchestrator_locks WHERE name = $1`, name))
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
	return database.All(q.Reader, func(row database.Row) (locks.Ticket, error) {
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

// Lock is a lock's limit, and how many hold it.
type Lock struct {
	Name           string
	Limit, Holders int32
}

func scanLock(row database.Row) (lock Lock, err error) {
	err = row.Scan(&lock.Name, &lock.Limit, &lock.Holders)
	return lock, err
}

// LocksAwaitedBy returns the first few of the locks that a run waits for.
func LocksAwaitedBy(r database.Reader, uid string, limit int) ([]Lock, error) {
	return database.All(r, scanLock, `SELECT name, capacity, holders FROM orchestrator_locks
		WHERE name IN (SELECT name FROM orchestrator_tickets WHERE run_uid = $1 AND granted = FALSE) ORDER BY name LIMIT $2`, uid, limit)
}

// LockUser names the workflow or node that has a ticket. It fails with ErrNotFound if that has just gone.
func LockUser(r database.Reader, ticket locks.Ticket) (*landfallv1.LockUser, error) {
	user := &landfallv1.LockUser{Stopping: true}
	err := r.Get(`SELECT namespace, workflow FROM orchestrator_holds WHERE run_uid = $1 AND number = $2 LIMIT 1`,
		ticket.RunUID, ticket.Number).Scan(&user.Namespace, &user.Name)
	if !errors.Is(err, database.ErrNoRows) {
		return user, err
	}
	user.Stopping = false
	err = r.Get(`SELECT namespace, name FROM orchestrator_runs WHERE uid = $1`, ticket.RunUID).Scan(&user.Namespace, &user.Name)
	if err == nil && ticket.NodeID != "" {
		record := &orchestratorv1.NodeRecord{}
		err = r.Get(`SELECT record FROM orchestrator_nodes WHERE run_uid = $1 AND sequence = $2`, ticket.RunUID, tickets.SequenceOf(ticket.Number)).Scan(record)
		user.Name = record.GetNode().GetName()
	}
	return user, notFound(err)
}

// LockUses returns the mutexes and semaphores on a run's tickets.
func LockUses(r database.Reader, uid string) ([]*landfallv1.LockUse, error) {
	uses, err := database.All(r, func(row database.Row) (*landfallv1.LockUse, error) {
		use, ticket := &landfallv1.LockUse{}, &orchestratorv1.Ticket{}
		err := row.Scan(&use.Name, &use.Held, ticket)
		use.NodeId = ticket.NodeId
		return use, err
	}, `SELECT name, granted, ticket FROM orchestrator_tickets WHERE run_uid = $1 ORDER BY granted DESC, number, name LIMIT $2`, uid, maxLockUses)
	return slices.DeleteFunc(uses, func(use *landfallv1.LockUse) bool { return locks.IsQuota(use.Name) }), err
}

// Semaphore returns the limit and the counts of a lock whose limit SetLimit has stored, or ErrNotFound.
func Semaphore(r database.Reader, name string) (*landfallv1.Semaphore, error) {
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

// NamespaceLimits returns, by namespace, the limits on parallel workflows that SetLimit has stored.
func NamespaceLimits(r database.Reader) (map[string]int32, error) {
	prefix := locks.Quota("")
	kept, err := database.All(r, scanLock, `SELECT name, capacity, holders FROM orchestrator_locks WHERE kept AND name LIKE $1`, prefix+"%")
	limits := make(map[string]int32, len(kept))
	for _, lock := range kept {
		limits[strings.TrimPrefix(lock.Name, prefix)] = lock.Limit
	}
	return limits, err
}

// RunningWithoutTicket counts, in some namespaces, the workflows that started before their namespace had a limit.
func RunningWithoutTicket(r database.Reader, namespaces []string) (map[string]int32, error) {
	if len(namespaces) == 0 {
		return nil, nil
	}
	args, marks := []any{locks.Quota("")}, []string{}
	for _, namespace := range namespaces {
		args = append(args, namespace)
		marks = append(marks, fmt.Sprintf("$%d", len(args)))
	}
	// Adding '' keeps the planner from two indexes. The one on namespaces has all the ended runs too, and
	// with the one on tickets' names SQLite would read the whole queue for each run.
	records, err := database.All(r, database.Message[orchestratorv1.RunRecord], `
		SELECT record FROM orchestrator_runs AS r WHERE finished_at IS NULL AND namespace || '' IN (`+strings.Join(marks, ", ")+`)
		AND NOT EXISTS (SELECT 1 FROM orchestrator_tickets WHERE run_uid = r.uid AND name || '' = CAST($1 AS TEXT) || r.namespace)`, args...)
	counts := map[string]int32{}
	for _, record := range records {
		if record.Ticket.GetGranted() && !record.Chore {
			counts[record.Workflow.Namespace]++
		}
	}
	return counts, err
}

// HasDeferredReleases reports whether any ticket of a run waits for an attempt to end.
func HasDeferredReleases(r database.Reader, uid string) (bool, error) {
	return database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_holds WHERE run_uid = $1)`, uid))
}

// AwaitedAttempts returns the attempts that a run's deferred releases wait for.
func AwaitedAttempts(r database.Reader, uid string) ([]string, error) {
	return database.All(r, database.Column[string], `SELECT DISTINCT attempt_id FROM orchestrator_holds WHERE run_uid = $1`, uid)
}

// UndeferredTickets returns the numbers of a run's tickets that wait for no attempt to end.
func UndeferredTickets(r database.Reader, uid string) ([]int64, error) {
	return database.All(r, database.Column[int64], `SELECT DISTINCT number FROM orchestrator_tickets AS t
		WHERE run_uid = $1 AND NOT EXISTS (SELECT 1 FROM orchestrator_holds WHERE run_uid = $1 AND number = t.number)`, uid)
}

// LockTableVersion grows with each transaction that opens the lock table.
func LockTableVersion(r database.Reader) (int64, error) {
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

// AllTickets returns every lock's limit, and every ticket in queue order, as they were at one instant.
func AllTickets(r database.Reader) (limits map[string]int, entries []locks.Entry, err error) {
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
