// Package store owns the pod-manager's tables: a launch for each attempt, and for each run a row and
// its provision.
//
// Unfinished work has a time at which any replica takes it up. Nothing is locked for longer than a
// transaction, so two replicas may do the same work, and every change here is safe to repeat.
package store

import (
	"context"
	"embed"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

//go:embed migrations
var migrations embed.FS

// Store is safe for concurrent use.
type Store struct {
	db *database.DB
}

// Open brings the tables up to date.
func Open(ctx context.Context, db *database.DB) (*Store, error) {
	if err := db.Migrate(ctx, "pod-manager", migrations); err != nil {
		return nil, err
	}
	return &Store{db}, nil
}

// ServerStart changes when the database may have lost its last commits.
func (s *Store) ServerStart(ctx context.Context) (int64, error) { return s.db.Read(ctx).ServerStart() }

// Work names launches, deleted runs and runs' provisions that have something to be done.
type Work struct {
	Attempts   []string
	Runs       []string
	Provisions []string
}

// TakeDue returns the work that is due, and postpones it until next in case the caller dies.
func (s *Store) TakeDue(ctx context.Context, now, next time.Time) (work Work, err error) {
	var found bool
	err = s.db.Read(ctx).Get(`
		SELECT EXISTS (SELECT 1 FROM podmanager_launches WHERE due_at <= $1)
		    OR EXISTS (SELECT 1 FROM podmanager_runs WHERE due_at <= $1)
		    OR EXISTS (SELECT 1 FROM podmanager_provisions WHERE due_at <= $1)`, now.UnixMicro()).Scan(&found)
	if err != nil || !found {
		return work, err
	}
	err = s.db.Write(ctx, func(tx *database.Tx) (err error) {
		if work.Runs, err = s.takeDue(tx, "podmanager_runs", "run_uid", now, next); err != nil {
			return err
		}
		if work.Provisions, err = s.takeDue(tx, "podmanager_provisions", "run_uid", now, next); err != nil {
			return err
		}
		work.Attempts, err = s.takeDue(tx, "podmanager_launches", "attempt_id", now, next)
		return err
	})
	return work, err
}

func (s *Store) takeDue(tx *database.Tx, table, key string, now, next time.Time) ([]string, error) {
	due := `SELECT ` + key + ` FROM ` + table + ` WHERE due_at <= $1`
	if s.db.Shared() {
		due += ` FOR UPDATE SKIP LOCKED` // Waiting for rows in no set order could deadlock with Accept.
	}
	return database.All(tx.Reader, database.Column[string],
		`UPDATE `+table+` SET due_at = $2 WHERE `+key+` IN (`+due+`) RETURNING `+key, now.UnixMicro(), next.UnixMicro())
}

func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	return s.db.Write(ctx, func(tx *database.Tx) error { return tx.Exec(statement, args...) })
}
