// Package inbox owns the events that wait for a run's next reconciliation, such as the grant of a lock.
// This lets a transaction notify any run without locking that run's row.
package inbox

import (
	"github.com/google/uuid"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// maxEvents bounds the events of one reconciliation, since each snapshot may hold large outputs.
const maxEvents = 100

// Inbox stores events, and wakes this replica's timer loop, for which a run with events is due at once.
type Inbox struct{ wakeups chan struct{} }

// New returns an Inbox.
func New() *Inbox { return &Inbox{wakeups: make(chan struct{}, 1)} }

// Wakeups receives after a call of Wake.
func (i *Inbox) Wakeups() <-chan struct{} { return i.wakeups }

// Wake has the timer loop read which runs are due. Calls that come together are merged.
func (i *Inbox) Wake() {
	select {
	case i.wakeups <- struct{}{}:
	default:
	}
}

// Send stores an event for a run.
func (i *Inbox) Send(tx *database.Tx, uid string, event *orchestratorv1.InboxEvent) error {
	id, err := uuid.NewV7()
	if err != nil {
		return err
	}
	tx.AfterCommit(i.Wake)
	return tx.Exec(`INSERT INTO orchestrator_mail VALUES ($1, $2, $3)`, uid, id.String(), event)
}

// Read returns a run's oldest events in order, and their IDs.
func Read(r database.Reader, uid string) (events []*orchestratorv1.InboxEvent, ids []string, _ error) {
	err := r.Each(func(row database.Row) error {
		var id string
		event := &orchestratorv1.InboxEvent{}
		err := row.Scan(&id, event)
		events, ids = append(events, event), append(ids, id)
		return err
	}, `SELECT id, mail FROM orchestrator_mail WHERE run_uid = $1 ORDER BY id LIMIT $2`, uid, maxEvents)
	return events, ids, err
}

// Delete removes events that have been applied.
func Delete(tx *database.Tx, uid string, ids []string) error {
	for _, id := range ids {
		if err := tx.Exec(`DELETE FROM orchestrator_mail WHERE run_uid = $1 AND id = $2`, uid, id); err != nil {
			return err
		}
	}
	return nil
}
