package store

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// DeletionMemory is how long the summary of a deleted run is kept, for watches.
const DeletionMemory = time.Hour

// Touch says that a run was written or deleted.
type Touch struct {
	UID      string
	Revision int64
	Deleted  bool
}

// TouchedSince returns the runs of a namespace, or of all, that were written or deleted after a time, oldest first.
func TouchedSince(r database.Reader, namespace string, since time.Time) ([]Touch, error) {
	return database.All(r, func(row database.Row) (touch Touch, err error) {
		var at int64
		err = row.Scan(&touch.UID, &touch.Revision, &touch.Deleted, &at)
		return touch, err
	}, `SELECT uid, revision, FALSE, updated_at FROM orchestrator_runs WHERE updated_at > $1 AND $2 IN ('', namespace)
		UNION ALL SELECT uid, 0, TRUE, deleted_at FROM orchestrator_deletions WHERE deleted_at > $1 AND $2 IN ('', namespace)
		ORDER BY 4`, Micros(since), namespace)
}

// Summary returns the run as it is now, or as it was when it was deleted.
func (t Touch) Summary(r database.Reader) (*landfallv1.Workflow, error) {
	if !t.Deleted {
		run, err := RunByUID(r, t.UID)
		return run.GetWorkflow(), err
	}
	summary := &landfallv1.Workflow{}
	return summary, notFound(r.Get(`SELECT summary FROM orchestrator_deletions WHERE uid = $1`, t.UID).Scan(summary))
}

// NoteDeletion leaves word for watches that a run is gone. It comes before Delete.
func NoteDeletion(tx *database.Tx, workflow *landfallv1.Workflow, now time.Time) error {
	return tx.Exec(`INSERT INTO orchestrator_deletions
		VALUES ($1, $2, $3, $4, (SELECT idempotency_key FROM orchestrator_runs WHERE uid = $1)) ON CONFLICT DO NOTHING`,
		workflow.Uid, workflow.Namespace, Micros(now), workflow)
}

// HasDeletionsBefore spares ForgetDeletions a transaction when it has nothing to do.
func HasDeletionsBefore(r database.Reader, before time.Time) (found bool, err error) {
	err = r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_deletions WHERE deleted_at < $1)`, Micros(before)).Scan(&found)
	return found, err
}

// ForgetDeletions drops the word of old deletions.
func ForgetDeletions(tx *database.Tx, before time.Time) error {
	return tx.Exec(`DELETE FROM orchestrator_deletions WHERE deleted_at < $1`, Micros(before))
}
