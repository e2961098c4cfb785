package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/observe"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Delete takes a run out of the lists and has its pods removed. It is forgotten, unless the archive keeps
// it. It fails with store.ErrArchived for one that is there already, and as [engine.CheckRetries] does.
func (r *Runner) Delete(ctx context.Context, uid string, ifRetries *int32) error {
	var refusal error
	err := r.removeIf(ctx, uid, func(workflow *landfallv1.Workflow) bool {
		if refusal = engine.CheckRetries(workflow, ifRetries); isArchived(workflow) {
			refusal = store.ErrArchived
		}
		return refusal == nil
	}, r.retire)
	return cmp.Or(err, refusal)
}

// Purge forgets a run, archived or not, and has its pods removed. It fails as [engine.CheckRetries] does.
func (r *Runner) Purge(ctx context.Context, uid string, ifRetries *int32) error {
	var refusal error
	err := r.removeIf(ctx, uid, func(workflow *landfallv1.Workflow) bool {
		refusal = engine.CheckRetries(workflow, ifRetries)
		return refusal == nil
	}, r.remove)
	return cmp.Or(err, refusal)
}

// removal is a way to delete or archive a run.
type removal func(*database.Tx, *orchestratorv1.RunRecord) error

func (r *Runner) removeIf(ctx context.Context, uid string, condition func(*landfallv1.Workflow) bool, how removal) error {
	entry := r.cache.acquire(uid)
	defer r.cache.release(entry)
	entry.run = nil
	return r.db.Update(ctx, uid, func(reader database.Reader) (func(*database.Tx) error, error) {
		stored, err := store.RunByUID(reader, uid)
		if err != nil || !condition(stored.Workflow) {
			return nil, err
		}
		return func(tx *database.Tx) error {
			tx.MakesRoom()
			return how(tx, stored.RunRecord)
		}, nil
	})
}

// removeEach passes over the runs that have gone, and goes on after a failure.
func (r *Runner) removeEach(ctx context.Context, uids []string, condition func(*landfallv1.Workflow) bool, how removal) (err error) {
	for _, uid := range uids {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failure := r.removeIf(ctx, uid, condition, how); !errors.Is(failure, store.ErrNotFound) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}

func (r *Runner) remove(tx *database.Tx, record *orchestratorv1.RunRecord) error {
	workflow := record.Workflow
	if err := observe.Deletion(tx, record); err != nil {
		return err
	}
	if err := r.collectGarbage(tx, workflow.Uid, true); err != nil {
		return err
	}
	if err := store.NoteDeletion(tx, workflow, time.Now()); err != nil {
		return err
	}
	parting, err := partingTickets(tx.Reader, record)
	if err != nil {
		return err
	}
	if err := store.Delete(tx, workflow.Uid); err != nil {
		return err
	}
	if !engine.Ended(workflow.Phase) {
		if err := r.tellScheduler(tx, record, true); err != nil {
			return err
		}
	}
	if err := r.moveTickets(tx, parting); err != nil {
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
