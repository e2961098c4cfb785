package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lockmanager"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/monitoring"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Delete takes a run out of the lists and has its pods removed. The run is purged, unless the archive keeps
// it. Delete fails with store.ErrArchived for a run that is there already, and as [engine.CheckRetries] does.
func (r *Runner) Delete(ctx context.Context, uid string, ifRetries *int32) error {
	return r.removeIf(ctx, uid, func(workflow *landfallv1.Workflow) (bool, error) {
		if workflow.ArchivedAt != nil {
			return false, store.ErrArchived
		}
		return true, engine.CheckRetries(workflow, ifRetries)
	}, r.archiveOrPurge)
}

// Purge removes all that is stored of a run, archived or not, and has its pods removed. It fails as [engine.CheckRetries] does.
func (r *Runner) Purge(ctx context.Context, uid string, ifRetries *int32) error {
	return r.removeIf(ctx, uid, func(workflow *landfallv1.Workflow) (bool, error) {
		return true, engine.CheckRetries(workflow, ifRetries)
	}, r.purge)
}

// DeleteEach deletes those of some runs that still meet a condition. It skips the ones that are gone, and goes on after a failure.
func (r *Runner) DeleteEach(ctx context.Context, uids []string, condition func(*landfallv1.Workflow) bool) error {
	return r.removeEach(ctx, uids, condition, r.archiveOrPurge)
}

// PurgeEach is to Purge what DeleteEach is to Delete.
func (r *Runner) PurgeEach(ctx context.Context, uids []string, condition func(*landfallv1.Workflow) bool) error {
	return r.removeEach(ctx, uids, condition, r.purge)
}

// ArchiveFor postpones the removal of an ended run, which spends that time in the archive. It fails as
// [engine.CheckRetries] does.
func (r *Runner) ArchiveFor(ctx context.Context, uid string, retries int32, keep time.Duration) error {
	unchanged := func(workflow *landfallv1.Workflow) (bool, error) {
		return archive.Eligible(workflow), engine.CheckRetries(workflow, &retries)
	}
	return r.removeIf(ctx, uid, unchanged, func(tx *database.Tx, record *orchestratorv1.RunRecord) error {
		stored, err := store.RunByUID(tx.Reader, uid)
		if err != nil {
			return err
		}
		until := time.Now().Add(keep)
		// The one timer of an ended run is that of its ttlStrategy, which the user set explicitly.
		if expiry := time.UnixMicro(stored.WakeAt.Int64); stored.WakeAt.Valid && expiry.Before(until) {
			until = expiry
		}
		if err := r.archive(tx, record); err != nil {
			return err
		}
		return store.KeepUntil(tx, uid, until)
	})
}

// removal is a way to delete or archive a run.
type removal func(*database.Tx, *orchestratorv1.RunRecord) error

func (r *Runner) removeIf(ctx context.Context, uid string, condition func(*landfallv1.Workflow) (bool, error), how removal) error {
	entry := r.cache.acquire(uid)
	defer r.cache.release(entry)
	entry.run = nil
	return r.DB.Update(ctx, uid, func(reader database.Reader) (func(*database.Tx) error, error) {
		stored, err := store.RunByUID(reader, uid)
		if err != nil {
			return nil, err
		}
		if met, err := condition(stored.Workflow); err != nil || !met {
			return nil, err
		}
		return func(tx *database.Tx) error {
			tx.MakesRoom()
			return how(tx, stored.RunRecord)
		}, nil
	})
}

func (r *Runner) removeEach(ctx context.Context, uids []string, condition func(*landfallv1.Workflow) bool, how removal) (err error) {
	check := func(workflow *landfallv1.Workflow) (bool, error) { return condition(workflow), nil }
	for _, uid := range uids {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failure := r.removeIf(ctx, uid, check, how); !errors.Is(failure, store.ErrNotFound) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// archiveOrPurge does what deleting a Workflow object does under Argo: the run goes, unless the archive keeps it.
func (r *Runner) archiveOrPurge(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	if !r.Archive.Keeps(record, time.Now()) {
		return r.purge(tx, record)
	}
	// This cannot wait: the archive may keep it for ever, and the next run of its name may use the same keys.
	if err := r.collectExternalGarbage(tx, record.Workflow.Uid); err != nil {
		return err
	}
	if record.Workflow.ArchivedAt != nil {
		return store.KeepUntil(tx, record.Workflow.Uid, time.Time{})
	}
	return r.archive(tx, record)
}

func (r *Runner) archive(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	record = proto.CloneOf(record)
	record.Workflow.ArchivedAt = timestamppb.Now()
	record.Workflow.Revision++
	if err := store.Archive(tx, record); err != nil {
		return err
	}
	attempts, err := store.AttemptIDs(tx.Reader, record.Workflow.Uid)
	if err != nil {
		return err
	}
	return r.orders.Put(tx, archive.Orders(record.Workflow, attempts)...)
}

func (r *Runner) purge(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	workflow := record.Workflow
	if err := monitoring.TraceDeletion(tx, record); err != nil {
		return err
	}
	if err := r.collectGarbage(tx, workflow.Uid, true); err != nil {
		return err
	}
	if err := store.RecordDeletion(tx, workflow, time.Now()); err != nil {
		return err
	}
	tickets, err := lockmanager.ReturnAll(tx.Reader, record)
	if err != nil {
		return err
	}
	if err := store.Delete(tx, workflow.Uid); err != nil {
		return err
	}
	if !engine.Ended(workflow.Phase) {
		if err := r.reportEnding(tx, record, true); err != nil {
			return err
		}
	}
	if err := r.Locks.Apply(tx, tickets); err != nil {
		return err
	}
	awaited, err := store.AwaitedAttempts(tx.Reader, workflow.Uid)
	if err != nil {
		return err
	}
	return r.orders.Put(tx, &podmanagerv1.Order{
		RunUid: workflow.Uid, Namespace: workflow.Namespace,
		Kind: &podmanagerv1.Order_DeleteRun{DeleteRun: &podmanagerv1.DeleteRun{AwaitedAttemptIds: awaited}},
	})
}
