package store

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// Timer is the time at which a run must be reconciled.
type Timer struct {
	UID string
	At  time.Time
}

// Timers returns the earliest timers. A run with events in its inbox is due at once.
func Timers(r database.Reader, limit int) ([]Timer, error) {
	return database.All(r, func(row database.Row) (Timer, error) {
		var uid string
		var at int64
		err := row.Scan(&uid, &at)
		return Timer{uid, time.UnixMicro(at)}, err
	}, `
		SELECT * FROM (SELECT DISTINCT run_uid, CAST(0 AS BIGINT) FROM orchestrator_mail LIMIT $1) AS mail
		UNION ALL
		SELECT * FROM (SELECT uid, wakes_at FROM orchestrator_runs WHERE wakes_at IS NOT NULL ORDER BY wakes_at LIMIT $1) AS timers
		ORDER BY 2`, limit)
}

// SetTimer changes when a run is next reconciled, and nothing else.
func SetTimer(tx *database.Tx, uid string, at time.Time) error {
	return tx.Exec(`UPDATE orchestrator_runs SET wakes_at = $1 WHERE uid = $2`, Micros(at), uid)
}

// Unaudited returns the open runs that have not changed since a time, and have not been audited at their revision.
func Unaudited(r database.Reader, quietSince time.Time) ([]string, error) {
	return database.All(r, database.Column[string], `
		SELECT uid FROM orchestrator_runs
		WHERE finished_at IS NULL AND audited_revision < revision AND updated_at <= $1 ORDER BY created_at`, Micros(quietSince))
}

// MarkAudited records that a run was audited at a revision.
func MarkAudited(tx *database.Tx, uid string, revision int64) error {
	return tx.Exec(`UPDATE orchestrator_runs SET audited_revision = $1 WHERE uid = $2`, revision, uid)
}
