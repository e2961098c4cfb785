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
		batch := intake{tx: tx, now: now.UnixMicro(), due: due.UnixMicro(), deleted: map[string]bool{}}
		for _, order := range orders {
			if err := batch.add(order); err != nil {
				return err
			}
		}
		err := batch.wakeHosts()
		work = batch.work
		return err
	})
	return work, err
}

type intake struct {
	tx       *database.Tx
	now, due int64
	// deleted has an entry for each run that is locked.
	deleted map[string]bool
	work    Work
}

func (in *intake) add(order *podmanagerv1.Order) error {
	if deleted, err := in.lockRun(order.GetRunUid()); deleted || err != nil {
		return err
	}
	switch kind := order.GetKind().(type) {
	case *podmanagerv1.Order_Launch:
		// A row that exists is that of a repeat, or the tombstone of a Stop or Release that came first.
		return in.upsert(order, kind.Launch.GetAttemptId(), `
			INSERT INTO podmanager_launches (attempt_id, run_uid, namespace, due_at, launch, token, shared)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`, kind.Launch, rand.Text(), kind.Launch.GetReusePod())
	case *podmanagerv1.Order_Stop:
		return in.stop(order, kind.Stop)
	case *podmanagerv1.Order_Release:
		return in.release(order, kind.Release, false)
	case *podmanagerv1.Order_EndRun:
		return in.endRun(order, kind.EndRun)
	case *podmanagerv1.Order_DeleteRun:
		return cmp.Or(in.deleteRun(order), in.endProvision(order, endedForGood, endedForGood))
	}
	return nil
}

// newWork ends the update for an order that follows a launch, and so leaves it no pod to make.
const newWork = `launch = NULL, version = l.version + 1, failures = 0, due_at = excluded.due_at`

// lockRun keeps a launch from slipping in beside its run's deletion.
func (in *intake) lockRun(uid string) (deleted bool, err error) {
	if deleted, locked := in.deleted[uid]; locked {
		return deleted, nil
	}
	in.deleted[uid], err = lockRun(in.tx, uid)
	return in.deleted[uid], err
}

func lockRun(tx *database.Tx, uid string) (deleted bool, err error) {
	var deletedAt sql.NullInt64
	err = tx.Get(`
		INSERT INTO podmanager_runs AS r (run_uid) VALUES ($1)
		ON CONFLICT (run_uid) DO UPDATE SET deleted_at = r.deleted_at RETURNING deleted_at`, uid).Scan(&deletedAt)
	return deletedAt.Valid, err
}

func (in *intake) upsert(order *podmanagerv1.Order, attemptID, statement string, rest ...any) error {
	in.work.Attempts = append(in.work.Attempts, attemptID)
	return in.tx.Exec(statement, append([]any{attemptID, order.GetRunUid(), order.GetNamespace(), in.due}, rest...)...)
}

func (in *intake) stop(order *podmanagerv1.Order, stop *podmanagerv1.Stop) error {
	kept := `excluded.stop`
	if stop.GetIfUnclaimed() { // It gives way to any other, in whichever order they come.
		kept = `COALESCE(l.stop, excluded.stop)`
	}
	return in.upsert(order, stop.GetAttemptId(), `
		INSERT INTO podmanager_launches AS l (attempt_id, run_uid, namespace, due_at, stop)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT (attempt_id) DO UPDATE
		SET stop = `+kept+`, `+newWork, stop)
}

// release adds to what an earlier one said, and takes nothing back. An earlier wish to delete the pod
// stands, unless it is overruled.
func (in *intake) release(order *podmanagerv1.Order, release *podmanagerv1.Release, overrule bool) error {
	deletionAt := sql.NullInt64{Int64: in.now, Valid: release.GetDeletion() != nil}
	return in.upsert(order, release.GetAttemptId(), `
		INSERT INTO podmanager_launches AS l (attempt_id, run_uid, namespace, due_at, released_at, abandoned, deletion, deletion_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (attempt_id) DO UPDATE
		SET released_at = COALESCE(l.released_at, excluded.released_at), abandoned = l.abandoned OR excluded.abandoned,
		    deletion = CASE WHEN l.deletion_at IS NULL OR $9 THEN excluded.deletion ELSE l.deletion END,
		    deletion_at = COALESCE(l.deletion_at, excluded.deletion_at), `+newWork,
		in.now, release.GetAbandoned(), release.GetDeletion(), deletionAt, overrule)
}

func (in *intake) endRun(order *podmanagerv1.Order, end *podmanagerv1.EndRun) error {
	for _, attemptID := range end.GetAttemptIds() {
		if err := in.release(order, &podmanagerv1.Release{AttemptId: attemptID, Deletion: end.GetDeletion()}, end.GetArchived()); err != nil {
			return err
		}
	}
	claims := int32(NotEnded)
	if end.GetDeleteVolumeClaims() {
		claims = end.GetRetries()
	}
	if err := in.endProvision(order, end.GetRetries(), claims); err != nil || !end.GetArchived() {
		return err
	}
	return in.endAnchor(order.GetRunUid(), end.GetRetries())
}

// DeletionStop is why the attempts of a deleted run are stopped.
func DeletionStop(attemptID string, holdsLock bool) *podmanagerv1.Stop {
	return &podmanagerv1.Stop{AttemptId: attemptID, Cause: landfallv1.Cause_CAUSE_CANCELLED, Message: "the workflow was deleted", HoldsLock: holdsLock}
}

func (in *intake) deleteRun(order *podmanagerv1.Order) error {
	in.tx.MakesRoom()
	for _, attemptID := range order.GetDeleteRun().GetAwaitedAttemptIds() {
		if err := in.stop(order, DeletionStop(attemptID, true)); err != nil {
			return err
		}
	}
	uid := order.GetRunUid()
	in.deleted[uid] = true
	in.work.Runs = append(in.work.Runs, uid)
	if err := in.tx.Exec(`UPDATE podmanager_runs SET deleted_at = $2, due_at = $3 WHERE run_uid = $1`, uid, in.now, in.due); err != nil {
		return err
	}
	return in.tx.Exec(`UPDATE podmanager_launches SET launch = NULL WHERE run_uid = $1 AND launch IS NOT NULL`, uid)
}
