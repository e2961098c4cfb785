package store

import (
	"database/sql"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// Run is a run's row.
type Run struct {
	*orchestratorv1.RunRecord

	WakeAt sql.NullInt64
}

const runColumns = `SELECT record, wakes_at FROM orchestrator_runs `

func scanRun(row database.Row) (Run, error) {
	run := Run{RunRecord: &orchestratorv1.RunRecord{}}
	return run, notFound(row.Scan(run.RunRecord, &run.WakeAt))
}

// RunByUID returns a run.
func RunByUID(r database.Reader, uid string) (Run, error) {
	return scanRun(r.Get(runColumns+`WHERE uid = $1`, uid))
}

// RunByName returns the run that has a name, or else the newest of that name in the archive. The name may be Latest.
func RunByName(r database.Reader, namespace, name string) (Run, error) {
	if name == Latest {
		return scanRun(r.Get(runColumns+`WHERE namespace = $1 AND archived = FALSE ORDER BY created_at DESC, uid DESC LIMIT 1`, namespace))
	}
	// One statement, so that a run which is going in or coming out is not missed.
	return scanRun(r.Get(runColumns+`WHERE uid = COALESCE(
		(SELECT uid FROM orchestrator_runs WHERE namespace = $1 AND name = $2),
		(SELECT uid FROM orchestrator_runs WHERE namespace = $1 AND archived_name = $2 ORDER BY created_at DESC, uid DESC LIMIT 1))`, namespace, name))
}

// RunByKey returns the run that was submitted with an idempotency key, and the digest of that request.
func RunByKey(r database.Reader, namespace, key string) (workflow *landfallv1.Workflow, digest []byte, err error) {
	record := &orchestratorv1.RunRecord{}
	err = r.Get(`SELECT record, request_digest FROM orchestrator_runs WHERE namespace = $1 AND idempotency_key = $2`, namespace, key).Scan(record, &digest)
	return record.Workflow, digest, notFound(err)
}

// OpenRevisions returns the revision of each run that has not ended, by its UID.
func OpenRevisions(r database.Reader) (map[string]int64, error) {
	revisions := map[string]int64{}
	return revisions, r.Each(func(row database.Row) error {
		var uid string
		var revision int64
		err := row.Scan(&uid, &revision)
		revisions[uid] = revision
		return err
	}, `SELECT uid, revision FROM orchestrator_runs WHERE finished_at IS NULL`)
}

// recentRuns bounds the search for a success, which every submission of a failing template would repeat.
const recentRuns = 100

// LastSuccess returns a namespace's newest run that has succeeded, among the recent ones with a label.
func LastSuccess(r database.Reader, namespace, key, value string) (Run, error) {
	return scanRun(r.Get(runColumns+`WHERE uid = (
		SELECT run_uid FROM (
			SELECT run_uid, created_at FROM orchestrator_labels WHERE key = $1 AND value = $2 AND archived = FALSE
			ORDER BY created_at DESC, run_uid DESC LIMIT $3
		) AS recent
		WHERE (SELECT value FROM orchestrator_labels WHERE run_uid = recent.run_uid AND key = $4) = 'Succeeded'
			AND (SELECT namespace FROM orchestrator_runs WHERE uid = recent.run_uid) = $5
		ORDER BY created_at DESC, run_uid DESC LIMIT 1)`, key, value, recentRuns, spec.LabelPhase, namespace))
}

// Origin is what is stored of a run once, when it is created.
type Origin struct {
	Documents

	Key idempotency.Key
	// Source is the UID of the run that it resubmits, if any.
	Source string
	// Slot and Lane are set for the run of a cron slot.
	Slot *orchestratorv1.SlotKey
	Lane string
}

// Insert adds a run at revision 0, for Save to fill in.
func Insert(tx *database.Tx, workflow *landfallv1.Workflow, origin Origin) error {
	inserted, err := tx.Count(`
		INSERT INTO orchestrator_runs (uid, namespace, name, idempotency_key, created_at, updated_at, revision, audited_revision,
			record, cron_uid, cron_instant, cron_lane, request_digest, searched)
		VALUES ($1, $2, $3, NULLIF($4, ''), $5, $5, 0, 0, $6, NULLIF($7, ''), $8, $9, $10, TRUE) ON CONFLICT DO NOTHING`,
		workflow.Uid, workflow.Namespace, workflow.Name, origin.Key.Text, stampMicros(workflow.CreatedAt),
		[]byte{}, origin.Slot.GetCronUid(), stampMicros(origin.Slot.GetInstant()), origin.Lane, origin.Key.Digest)
	if err != nil {
		return err
	}
	if inserted == 0 {
		return ErrExists
	}
	// After the insertion, which has waited for any deletion that was under way.
	if err := checkKey(tx.Reader, workflow.Namespace, origin.Key.Text); err != nil {
		return err
	}
	if err := checkSource(tx.Reader, origin.Source); err != nil {
		return err
	}
	return SaveDefinition(tx, workflow.Uid, origin.Documents)
}

// checkSource refuses a resubmission whose source has been deleted, since its artifacts may have been freed.
func checkSource(r database.Reader, uid string) error {
	if uid == "" {
		return nil
	}
	found, err := database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_runs WHERE uid = $1)`, uid))
	if err == nil && !found {
		return ErrSourceGone
	}
	return err
}

func checkKey(r database.Reader, namespace, key string) error {
	if key == "" {
		return nil
	}
	used, err := database.Column[bool](r.Get(`SELECT EXISTS (SELECT 1 FROM orchestrator_deletions WHERE namespace = $1 AND idempotency_key = $2)`, namespace, key))
	if used {
		return ErrKeyOfDeletedRun
	}
	return err
}

// Baseline is what was stored of a run before a reconciliation.
type Baseline struct {
	Revision int64
	Labels   map[string]string
}

// Save stores a reconciliation's changes, unless the run has changed since the baseline.
func Save(tx *database.Tx, was Baseline, changes engine.Changes, now time.Time) error {
	workflow := changes.Run.Workflow
	values := valueWriter{tx: tx, uid: workflow.Uid, keys: map[string]string{}}
	record, err := withKeys(values, changes.Run, RunValues)
	if err != nil {
		return err
	}
	updated, err := tx.Count(`
		UPDATE orchestrator_runs SET record = $1, revision = $2, updated_at = $3, finished_at = $4, wakes_at = $5
		WHERE uid = $6 AND revision = $7`,
		record, workflow.Revision, Micros(now), stampMicros(workflow.FinishedAt), Micros(changes.WakeAt), workflow.Uid, was.Revision)
	if err != nil {
		return err
	}
	if updated == 0 {
		return ErrConflict
	}
	tx.Notify(Topic(workflow.Uid))
	if err := saveLabels(tx, workflow, was.Labels); err != nil {
		return err
	}
	return saveNodes(values, changes.Removed, changes.Nodes)
}

func saveLabels(tx *database.Tx, workflow *landfallv1.Workflow, were map[string]string) error {
	for key, value := range workflow.Labels {
		if old, had := were[key]; had && old == value {
			continue
		}
		err := tx.Exec(`INSERT INTO orchestrator_labels VALUES ($1, $2, $3, $4, $5) ON CONFLICT (run_uid, key) DO UPDATE SET value = $3`,
			workflow.Uid, key, value, stampMicros(workflow.CreatedAt), workflow.ArchivedAt != nil)
		if err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a run with all that belongs to it.
func Delete(tx *database.Tx, uid string) error {
	tx.Notify(Topic(uid))
	return tx.Exec(`DELETE FROM orchestrator_runs WHERE uid = $1`, uid)
}

// maxSurplus bounds the work of one sweep.
const maxSurplus = 1000

// Surplus returns some of the listed runs in a phase, such as "Failed", that are not among the newest so many.
func Surplus(r database.Reader, phase string, newest int) ([]string, error) {
	return database.All(r, database.Column[string], `SELECT run_uid FROM orchestrator_labels WHERE key = $1 AND value = $2 AND archived = FALSE
		ORDER BY created_at DESC, run_uid DESC LIMIT $3 OFFSET $4`, spec.LabelPhase, phase, maxSurplus, newest)
}
