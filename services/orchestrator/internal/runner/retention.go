package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Prune removes the ended workflows that the retention policy has no room for, the archived ones whose
// time is up, and old memoized results.
func (r *Runner) Prune(ctx context.Context) error {
	for phase, keep := range r.options.Retention {
		uids, err := store.Surplus(r.db.Read(ctx), phase, keep)
		// One may have been retried since it was listed.
		if err = cmp.Or(err, r.removeEach(ctx, uids, isHistory, r.retire)); err != nil {
			return err
		}
	}
	if err := r.pruneArchive(ctx); err != nil {
		return err
	}
	if err := r.forgetDeletions(ctx); err != nil {
		return err
	}
	before := time.Now().Add(-r.options.MemoAge)
	if old, err := store.HasMemosBefore(r.db.Read(ctx), before); err != nil || !old {
		return err
	}
	return r.db.Write(ctx, func(tx *database.Tx) error { return store.ForgetMemos(tx, before) })
}

func (r *Runner) forgetDeletions(ctx context.Context) error {
	// The extra minute is for watches, which look back a little before their cursors.
	before := time.Now().Add(-store.DeletionMemory - time.Minute)
	if old, err := store.HasDeletionsBefore(r.db.Read(ctx), before); err != nil || !old {
		return err
	}
	return r.db.Write(ctx, func(tx *database.Tx) error { return store.ForgetDeletions(tx, before) })
}
