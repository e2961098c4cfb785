package store

import (
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/overlap"
)

// LockCron serializes the transactions about one cron workflow, and returns what is known of it
// except its open runs.
func LockCron(tx *database.Tx, uid string) (overlap.Cron, error) {
	var cron overlap.Cron
	var from, through sql.NullInt64
	err := tx.Get(`
		INSERT INTO orchestrator_crons (uid, forgotten) VALUES ($1, FALSE) ON CONFLICT (uid) DO UPDATE SET uid = $1
		RETURNING pruned_from, pruned_through, forgotten`, uid).Scan(&from, &through, &cron.Forgotten)
	if from.Valid {
		cron.PrunedFrom, cron.PrunedThrough = time.UnixMicro(from.Int64), time.UnixMicro(through.Int64)
	}
	return cron, err
}

// OpenRuns returns the runs of one lane of a cron workflow that have not ended, oldest first.
func OpenRuns(r database.Reader, cronUID, lane string) ([]overlap.Run, error) {
	return database.All(r, func(row database.Row) (run overlap.Run, err error) {
		var instant int64
		err = row.Scan(&run.UID, &run.Name, &instant)
		run.Instant = time.UnixMicro(instant)
		return run, err
	}, `SELECT uid, name, cron_instant FROM orchestrator_runs
		WHERE cron_uid = $1 AND finished_at IS NULL AND cron_lane = $2 ORDER BY cron_instant`, cronUID, lane)
}

// CronRuns returns the UIDs of a cron workflow's runs, except those that the config keeps in the archive.
func CronRuns(r database.Reader, cronUID string) ([]string, error) {
	return database.All(r, database.Column[string], `SELECT uid FROM orchestrator_runs WHERE cron_uid = $1 AND (NOT archived OR kept_until IS NOT NULL)`, cronUID)
}

// Verdict returns a slot's verdict, or nil.
func Verdict(r database.Reader, slot *orchestratorv1.SlotKey) (*orchestratorv1.Verdict, error) {
	verdict, err := database.Message[orchestratorv1.Verdict](
		r.Get(`SELECT verdict FROM orchestrator_verdicts WHERE cron_uid = $1 AND instant = $2`, slot.CronUid, stampMicros(slot.Instant)))
	if errors.Is(err, database.ErrNoRows) {
		return nil, nil // having none is the usual case
	}
	return verdict, err
}

// SaveVerdict stores a slot's verdict.
func SaveVerdict(tx *database.Tx, slot *orchestratorv1.SlotKey, verdict *orchestratorv1.Verdict) error {
	return tx.Exec(`INSERT INTO orchestrator_verdicts VALUES ($1, $2, $3) ON CONFLICT (cron_uid, instant) DO UPDATE SET verdict = $3`,
		slot.CronUid, stampMicros(slot.Instant), verdict)
}

// PruneVerdicts widens a cron workflow's pruned span, and drops the verdicts in it.
func PruneVerdicts(tx *database.Tx, cronUID string, from, through time.Time) error {
	cron, err := LockCron(tx, cronUID)
	if err != nil {
		return err
	}
	if !cron.PrunedThrough.IsZero() {
		from = slices.MinFunc([]time.Time{from, cron.PrunedFrom}, time.Time.Compare)
		through = slices.MaxFunc([]time.Time{through, cron.PrunedThrough}, time.Time.Compare)
	}
	err = tx.Exec(`UPDATE orchestrator_crons SET pruned_from = $2, pruned_through = $3 WHERE uid = $1`, cronUID, Micros(from), Micros(through))
	if err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM orchestrator_verdicts WHERE cron_uid = $1 AND instant BETWEEN $2 AND $3`, cronUID, Micros(from), Micros(through))
}

// ForgetCron drops a cron workflow's verdicts. Its one row stays, to refuse slots that come late.
func ForgetCron(tx *database.Tx, cronUID string) error {
	err := tx.Exec(`INSERT INTO orchestrator_crons (uid, forgotten) VALUES ($1, TRUE) ON CONFLICT (uid) DO UPDATE SET forgotten = TRUE`, cronUID)
	if err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM orchestrator_verdicts WHERE cron_uid = $1`, cronUID)
}
