package store

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// Anchor notes that a run's anchor is about to be created, or returns ErrRunEnded if the run is deleted.
func (s *Store) RecordOwner(ctx context.Context, runUID, namespace string, retries int32, busyUntil time.Time) error {
	var deleted bool
	err := s.db.Write(ctx, func(tx *database.Tx) (err error) {
		if deleted, err = lockRun(tx, runUID); deleted || err != nil {
			return err
		}
		return tx.Exec(`
			INSERT INTO podmanager_provisions AS p (run_uid, namespace, anchored, anchor_needed, busy_until) VALUES ($1, $2, TRUE, $3, $4)
			ON CONFLICT (run_uid) DO UPDATE SET anchored = TRUE, busy_until = excluded.busy_until, version = p.version + 1,
				anchor_needed = CASE WHEN p.anchor_needed > $3 THEN p.anchor_needed ELSE $3 END`,
			runUID, namespace, retries, busyUntil.UnixMicro())
	})
	if err == nil && deleted {
		return ErrRunEnded
	}
	return err
}

// endOwner gives up the anchor of an archived run, whose provision has a row by now.
func (b *batch) endOwner(runUID string, retries int32) error {
	return b.tx.Exec(`UPDATE podmanager_provisions SET anchor_ended = $2 WHERE run_uid = $1 AND anchor_ended < $2`, runUID, retries)
}

// DropsOwner reports whether the run has an anchor, and is deleted or has not needed that since it
// was archived. Until then its objects stay.
func (p Provision) DropsOwner() bool {
	return p.anchored && (p.ClaimsEnded == endedForGood || p.anchorEnded)
}
