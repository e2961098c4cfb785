// Package store owns the scheduler's tables: cron workflows, and the ledger of their slots.
package store

import (
	"bytes"
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
)

//go:embed migrations
var migrations embed.FS

// Migrate brings the tables up to date.
func Migrate(ctx context.Context, db *database.DB) error {
	return db.Migrate(ctx, "scheduler", migrations)
}

var (
	// ErrNotFound says that there is no such cron workflow or slot.
	ErrNotFound = database.ErrNoRows
	// ErrExists says that a name or an idempotency key is taken.
	ErrExists = errors.New("it exists already")
)

// Cron is a stored cron workflow.
type Cron struct {
	Manifest *spec.CronWorkflow
	// Document is the manifest as JSON.
	Document []byte
	Record   *schedulerv1.CronRecord
	// Due is zero for never.
	Due time.Time
}

const selectCrons = `SELECT manifest, record, due_at FROM scheduler_crons JOIN scheduler_manifests ON cron_uid = uid `

func scanCron(row database.Row) (Cron, error) { return rescan(row, Cron{}) }

// rescan reuses the manifest of an earlier copy, if that has not changed.
func rescan(row database.Row, earlier Cron) (Cron, error) {
	cron := Cron{Manifest: &spec.CronWorkflow{}, Record: &schedulerv1.CronRecord{}}
	var due sql.NullInt64
	if err := row.Scan(&cron.Document, cron.Record, &due); err != nil {
		return cron, err
	}
	cron.Due = timeOf(due)
	if bytes.Equal(cron.Document, earlier.Document) {
		cron.Manifest = earlier.Manifest
		return cron, nil
	}
	return cron, json.Unmarshal(cron.Document, cron.Manifest)
}

// Lock reads a cron workflow again, and serializes the transactions that change it. The earlier
// copy saves parsing the manifest inside the transaction.
func Lock(db *database.DB, tx *database.Tx, earlier Cron) (Cron, error) {
	uid := string(earlier.Manifest.UID)
	// A statement that had to wait for the lock would not see the latest manifest.
	if db.Shared() {
		if err := tx.Exec(`SELECT 1 FROM scheduler_crons WHERE uid = $1`+db.ForUpdate(), uid); err != nil {
			return Cron{}, err
		}
	}
	return rescan(tx.Get(selectCrons+`WHERE uid = $1`, uid), earlier)
}

// ByUID returns a cron workflow, even one that is being deleted.
func ByUID(r database.Reader, uid string) (Cron, error) {
	return scanCron(r.Get(selectCrons+`WHERE uid = $1`, uid))
}

// ByName returns a cron workflow that has not been deleted.
func ByName(r database.Reader, namespace, name string) (Cron, error) {
	return scanCron(r.Get(selectCrons+`WHERE namespace = $1 AND name = $2`, namespace, name))
}

// ByKey returns the cron workflow that was created with an idempotency key.
func ByKey(r database.Reader, namespace, key string) (Cron, error) {
	return scanCron(r.Get(selectCrons+`WHERE namespace = $1 AND request_key = $2`, namespace, key))
}

// List returns the cron workflows that follow a namespace and name: all, or those of one namespace.
func List(r database.Reader, only, afterNamespace, afterName string, limit int) ([]Cron, error) {
	if only != "" {
		return database.All(r, scanCron, selectCrons+`WHERE namespace = $1 AND name > $2 ORDER BY name LIMIT $3`, only, afterName, limit)
	}
	return database.All(r, scanCron, selectCrons+`WHERE name IS NOT NULL AND (namespace, name) > ($1, $2)
		ORDER BY namespace, name LIMIT $3`, afterNamespace, afterName, limit)
}

// Insert stores a new cron workflow.
func Insert(tx *database.Tx, manifest *spec.CronWorkflow, record *schedulerv1.CronRecord, key string) error {
	count, err := tx.Count(`INSERT INTO scheduler_crons VALUES ($1, $2, $3, $4, NULL, $5) ON CONFLICT DO NOTHING`,
		string(manifest.UID), manifest.Namespace, manifest.Name, orNull(key), record)
	if err != nil {
		return err
	}
	if count == 0 {
		return ErrExists
	}
	return SaveManifest(tx, manifest)
}

// SaveManifest stores a cron workflow's manifest.
func SaveManifest(tx *database.Tx, manifest *spec.CronWorkflow) error {
	document, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO scheduler_manifests VALUES ($1, $2) ON CONFLICT (cron_uid) DO UPDATE SET manifest = $2`,
		string(manifest.UID), document)
}

// Save stores a cron workflow's record, and when it is next due.
func Save(tx *database.Tx, uid string, record *schedulerv1.CronRecord, due time.Time) error {
	return tx.Exec(`UPDATE scheduler_crons SET record = $2, due_at = $3 WHERE uid = $1`, uid, record, micros(due))
}

// FreeName lets another cron workflow have this one's name.
func FreeName(tx *database.Tx, uid string) error {
	return tx.Exec(`UPDATE scheduler_crons SET name = NULL, request_key = NULL WHERE uid = $1`, uid)
}

// Delete removes all that is stored of a cron workflow.
func Delete(tx *database.Tx, uid string) error {
	for _, rows := range []string{"scheduler_crons WHERE uid", "scheduler_manifests WHERE cron_uid", "scheduler_slots WHERE cron_uid"} {
		if err := tx.Exec(`DELETE FROM `+rows+` = $1`, uid); err != nil {
			return err
		}
	}
	return nil
}

// Due returns the UIDs of cron workflows that are due, longest overdue first.
func Due(r database.Reader, now time.Time, limit int) ([]string, error) {
	return database.All(r, database.Column[string],
		`SELECT uid FROM scheduler_crons WHERE due_at <= $1 ORDER BY due_at LIMIT $2`, micros(now), limit)
}

// NextDue returns the first time after now at which a cron workflow is due, or zero.
func NextDue(r database.Reader, now time.Time) (time.Time, error) {
	due, err := database.Column[sql.NullInt64](r.Get(`SELECT MIN(due_at) FROM scheduler_crons WHERE due_at > $1`, micros(now)))
	return timeOf(due), err
}

func micros(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}

func timeOf(micros sql.NullInt64) time.Time {
	if !micros.Valid {
		return time.Time{}
	}
	return time.UnixMicro(micros.Int64)
}

func orNull(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }
