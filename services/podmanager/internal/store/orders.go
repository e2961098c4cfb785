package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Accept stores orders in one transaction. The caller is to start on the work that it returns,
// which falls to any replica at due.
func (s *Store) Accept(ctx context.Context, orders []*podmanagerv1.Order, now, due time.Time) (work Work, err error) {
	// Runs are locked in one order, so that transactions cannot deadlock.
	orders = slices.SortedStableFunc(slices.Values(orders), func(a, b *podmanagerv1.Order) int {
		return cmp.Compare(a.GetRunUid(), b.GetRunUid())
	})
	err = s.db.Write(ctx, func(tx *database.Tx) error {
		b := batch{tx: tx, now: now.UnixMicro(), due: due.UnixMicro(), deleted: map[string]bool{}}
		for _, order := range orders {
			if err := b.add(order); err != nil {
				return err
			}
		}
		err := b.wakeHosts()
		work = b.work
		return err
	})
	return work, err
}

// batch is the orders of one transaction.
type batch struct {
	tx       *database.Tx
	now, due int64
	// deleted has an entry for each run that is locked.
	deleted map[string]bool
	work    Work
}

func (b *batch) add(order *podmanagerv1.Order) error {
	if deleted, err := b.lockRun(order.GetRunUid()); deleted || err != nil {
		return err
	}
	switch kind := order.GetKind().(type) {
	case *podmanagerv1.Order_Launch:
		// A row that exists is that of a repeat, or the tombstone of a Stop or Release that came first.
		return b.upsert(order, kind.Launch.GetAttemptId(), `
			INSERT INTO podmanager_launches (attempt_id, run_uid, namespace, due_at, launch, token, shared)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`, kind.Launch, rand.Text(), kind.Launch.GetReusePod())
	case *podmanagerv1.Order_Stop:
		return b.stop(order, kind.Stop)
	case *podmanagerv1.Order_Release:
		return b.release(order, kind.Release, false)
	case *podmanagerv1.Order_EndRun:
		return b.endRun(order, kind.EndRun)
	case *podmanagerv1.Order_DeleteRun:
		return cmp.Or(b.deleteRun(order), b.endProvision(order, endedForGood, endedForGood))
	}
	return nil
}

// newWork ends the update for an order that follows a launch, and so leaves it no pod to make.
const newWork = `launch = NULL, version = l.version + 1, failures = 0, due_at = excluded.due_at`

// lockRun keeps a launch from being stored during its run's deletion.
func (b *batch) lockRun(uid string) (deleted bool, err error) {
	if deleted, locked := b.deleted[uid]; locked {
		return deleted, nil
	}
	b.deleted[uid], err = lockRun(b.tx, uid)
	return b.deleted[uid], err
}

func lockRun(tx *database.Tx, uid string) (deleted bool, err error) {
	var deletedAt sql.NullInt64
	err = tx.Get(`
		INSERT INTO podmanager_runs AS r (run_uid) VALUES ($1)
		ON CONFLICT (run_uid) DO UPDATE SET deleted_at = r.deleted_at RETURNING deleted_at`, uid).Scan(&deletedAt)
	return deletedAt.Valid, err
}

func (b *batch) upsert(order *podmanagerv1.Order, attemptID, statement string, rest ...any) error {
	b.work.Attempts = append(b.work.Attempts, attemptID)
	return b.tx.Exec(statement, append([]any{attemptID, order.GetRunUid(), order.GetNamespace(), b.due}, rest...)...)
}

func (b *batch) stop(order *podmanagerv1.Order, stop *podmanagerv1.Stop) error {
	kept := `excluded.stop`
	if stop.GetIfUnclaimed() { // It gives way to any other, in whichever order they come.
		kept = `COALESCE(l.stop, excluded.stop)`
	}
	return b.upsert(order, stop.GetAttemptId(), `
		INSERT INTO podmanager_launches AS l (attempt_id, run_uid, namespace, due_at, stop)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT (attempt_id) DO UPDATE
		SET stop = `+kept+`, `+newWork, stop)
}

// release adds to what an earlier one said, and takes nothing back. An earlier deletion of the pod
// stands, unless override is set.
func (b *batch) release(order *podmanagerv1.Order, release *podmanagerv1.Release, override bool) error {
	deletionAt := sql.NullInt64{Int64: b.now, Valid: release.GetDeletion() != nil}
	return b.upsert(order, release.GetAttemptId(), `
		INSERT INTO podmanager_launches AS l (attempt_id, run_uid, namespace, due_at, released_at, abandoned, deletion, deletion_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (attempt_id) DO UPDATE
		SET released_at = COALESCE(l.released_at, excluded.released_at), abandoned = l.abandoned OR excluded.abandoned,
		    deletion = CASE WHEN l.deletion_at IS NULL OR $9 THEN excluded.deletion ELSE l.deletion END,
		    deletion_at = COALESCE(l.deletion_at, excluded.deletion_at), `+newWork,
		b.now, release.GetAbandoned(), release.GetDeletion(), deletionAt, override)
}

func (b *batch) endRun(order *podmanagerv1.Order, end *podmanagerv1.EndRun) error {
	for _, attemptID := range end.GetAttemptIds() {
		if err := b.release(order, &podmanagerv1.Release{AttemptId: attemptID, Deletion: end.GetDeletion()}, end.GetArchived()); err != nil {
			return err
		}
	}
	claims := int32(NotEnded)
	if end.GetDeleteVolumeClaims() {
		claims = end.GetRetries()
	}
	if err := b.endProvision(order, end.GetRetries(), claims); err != nil || !end.GetArchived() {
		return err
	}
	return b.endOwner(order.GetRunUid(), end.GetRetries())
}

// DeletionStop is why the attempts of a deleted run are stopped.
func DeletionStop(attemptID string, holdsLock bool) *podmanagerv1.Stop {
	return &podmanagerv1.Stop{AttemptId: attemptID, Cause: landfallv1.Cause_CAUSE_CANCELLED, Message: "the workflow was deleted", HoldsLock: holdsLock}
}

func (b *batch) deleteRun(order *podmanagerv1.Order) error {
	b.tx.MakesRoom()
	for _, attemptID := range order.GetDeleteRun().GetAwaitedAttemptIds() {
		if err := b.stop(order, DeletionStop(attemptID, true)); err != nil {
			return err
		}
	}
	uid := order.GetRunUid()
	b.deleted[uid] = true
	b.work.Runs = append(b.work.Runs, uid)
	if err := b.tx.Exec(`UPDATE podmanager_runs SET deleted_at = $2, due_at = $3 WHERE run_uid = $1`, uid, b.now, b.due); err != nil {
		return err
	}
	return b.tx.Exec(`UPDATE podmanager_launches SET launch = NULL WHERE run_uid = $1 AND launch IS NOT NULL`, uid)
}
