package store

import (
	"errors"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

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
		err = r.Get(`SELECT record FROM orchestrator_nodes WHERE run_uid = $1 AND sequence = $2`, ticket.RunUID, engine.SequenceOf(ticket.Number)).Scan(record)
		user.Name = record.GetNode().GetName()
	}
	return user, notFound(err)
}

// Lock is how a lock stands.
type Lock struct {
	Name           string
	Limit, Holders int32
}

// LocksAwaitedBy returns the first few of the locks that a run waits for.
func LocksAwaitedBy(r database.Reader, uid string, most int) ([]Lock, error) {
	return database.All(r, func(row database.Row) (lock Lock, err error) {
		err = row.Scan(&lock.Name, &lock.Limit, &lock.Holders)
		return lock, err
	}, `SELECT name, capacity, holders FROM orchestrator_locks
		WHERE name IN (SELECT name FROM orchestrator_tickets WHERE run_uid = $1 AND granted = FALSE) ORDER BY name LIMIT $2`, uid, most)
}
