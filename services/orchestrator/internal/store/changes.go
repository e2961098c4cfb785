package store

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// DeletionRetention is how long the summary of a deleted run is kept, for watches.
const DeletionRetention = time.Hour

// Change says that a run was written or deleted.
type Change struct {
	UID      string
	Revision int64
	Deleted  bool
}

// ChangedSince returns the runs of a namespace, or of all, that were written or deleted after a time, oldest first.
func ChangedSince(r database.Reader, namespace string, since time.Time) ([]Change, error) {
	return database.All(r, func(row database.Row) (change Change, err error) {
		var at int64
		err = row.Scan(&change.UID, &change.Revision, &change.Deleted, &at)
		return change, err
	}, `SELECT uid, revision, FALSE, updated_at FROM orchestrator_runs WHERE updated_at > $1 AND $2 IN ('', namespace)
		UNION ALL SELECT uid, 0, TRUE, deleted_at FROM orchestrator_deletions WHERE deleted_at > $1 AND $2 IN ('', namespace)
		ORDER BY 4`, Micros(since), namespace)
}

// Summary returns the run as it is now, or as it was when it was deleted.
func (c Change) Summary(r database.Reader) (*landfallv1.Workflow, error) {
	if !c.Deleted {
		run, err := RunByUID(r, c.UID)
		return run.GetWorkflow(), err
	}
	summary := &landfallv1.Workflow{}
	return summary, notFound(r.Get(`SELECT summary FROM orchestrator_deletions WHERE uid = $1`, c.UID).Scan(summary))
}

// RecordDeletion records for watches that a run is gone. It comes before Delete.
func RecordDeletion(tx *database.Tx, workflow *landfallv1.Workflow, now time.Time) error {
	return tx.Exec(`INSERT INTO orchestrator_deletions
		VALUES ($1, $2, $3, $4, (SELECT idempotency_key FROM orchestrator_runs WHERE uid = $1)) ON CONFLICT DO NOTHING`,
		workflow.Uid, workflow.Namespace, Micros(now), workflow)
}

// HasDeletionsBefore reports whether ForgetDeletions has anything to do.
func HasDeletionsBefore(r database.Reader, before time.Time) (bool, error) {
	return database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_deletions WHERE deleted_at < $1)`, Micros(before)))
}

// ForgetDeletions removes the records of old deletions.
func ForgetDeletions(tx *database.Tx, before time.Time) error {
	return tx.Exec(`DELETE FROM orchestrator_deletions WHERE deleted_at < $1`, Micros(before))
}
