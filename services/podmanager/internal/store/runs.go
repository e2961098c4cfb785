package store

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// Run reports whether any order or lookup has come for a run, and whether one was for its deletion.
func (s *Store) Run(ctx context.Context, uid string) (known, deleted bool, err error) {
	err = s.db.Read(ctx).Get(`SELECT deleted_at IS NOT NULL FROM podmanager_runs WHERE run_uid = $1`, uid).Scan(&deleted)
	if errors.Is(err, database.ErrNoRows) {
		return false, false, nil
	}
	return err == nil, deleted, err
}

// LaunchesOf returns a run's launches.
func (s *Store) LaunchesOf(ctx context.Context, uid string) ([]Launch, error) {
	return database.All(s.db.Read(ctx), scanLaunch, selectLaunches+`WHERE run_uid = $1`, uid)
}

// DropLaunches finishes a run's removal. Whatever is left of its pods is known by the run's tombstone from then on.
func (s *Store) DropLaunches(ctx context.Context, uid string) error {
	return s.db.Write(ctx, func(tx *database.Tx) error {
		if err := tx.Exec(`UPDATE podmanager_runs SET due_at = NULL WHERE run_uid = $1`, uid); err != nil {
			return err
		}
		if err := tx.Exec(`DELETE FROM podmanager_provisions WHERE run_uid = $1 AND asked IS NULL AND NOT anchored`, uid); err != nil {
			return err
		}
		return tx.Exec(`DELETE FROM podmanager_launches WHERE run_uid = $1`, uid)
	})
}

// PruneTombstones forgets the runs that were deleted before a time, except for the newest few.
//
// Age alone would not be safe: a launch may wait in the orchestrator's outbox for as long as that
// is down. The many deletions that followed prove that it has been delivering.
func (s *Store) PruneTombstones(ctx context.Context, before time.Time, newest int) error {
	return s.exec(ctx, `
		DELETE FROM podmanager_runs WHERE due_at IS NULL AND deleted_at < $1 AND deleted_at <= (
			SELECT deleted_at FROM podmanager_runs WHERE deleted_at IS NOT NULL ORDER BY deleted_at DESC LIMIT 1 OFFSET $2)`,
		before.UnixMicro(), newest)
}
