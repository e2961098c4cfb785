package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// slowTurn is for a run whose expressions are slow. It holds no lock and no connection until its
// commit, so nothing waits for it. If the run changes meanwhile, it stops computing and starts again.
func (r *Runner) slowTurn(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	r.slowTurns.Add(1)
	defer r.slowTurns.Add(-1)
	r.alarm.ring() // If this is a timer's turn, another may take its place.
	for {
		if workflow, err := r.trySlowTurn(ctx, uid, decide); !errors.Is(err, store.ErrConflict) {
			return workflow, err
		}
	}
}

func (r *Runner) trySlowTurn(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	changed, unsubscribe := r.db.Subscribe(store.Topic(uid))
	defer unsubscribe()
	serverStart, err := r.db.Read(ctx).ServerStart()
	if err != nil {
		return nil, err
	}
	stored, err := store.RunByUID(r.db.Read(ctx), uid)
	if err != nil {
		return nil, err
	}
	revision := stored.Workflow.Revision
	computing, stop := r.whileAtRevision(ctx, uid, revision, changed)
	entry := r.cache.acquire(uid)
	t := turn{r.db.Read(ctx), stored, entry.take(serverStart), r.slowWorkers.Evaluator(computing)}
	r.cache.release(entry)
	d, failure := t.play(decide)
	stop()

	entry = r.cache.acquire(uid)
	defer r.cache.release(entry)
	err = r.db.Update(ctx, uid, func(reader database.Reader) (func(*database.Tx) error, error) {
		// A failure, too, may only have come of reading a run that was changing.
		if err := checkRevision(reader, uid, revision); err != nil {
			return nil, err
		}
		if now, err := reader.ServerStart(); err != nil || now != serverStart {
			return nil, cmp.Or(err, store.ErrConflict)
		}
		return d.change, failure
	})
	if err != nil {
		return nil, err
	}
	entry.slow.Store(t.evaluator.Took() > quickAllowance)
	return entry.keep(serverStart, d.run, d.workflow), nil
}

// whileAtRevision returns a context that ends when the run is changed or deleted.
func (r *Runner) whileAtRevision(ctx context.Context, uid string, revision int64, changed <-chan struct{}) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-changed:
				if err := checkRevision(r.db.Read(ctx), uid, revision); err != nil {
					cancel(err)
				}
			case <-ctx.Done():
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		watching.Wait()
	}
}

func checkRevision(reader database.Reader, uid string, revision int64) error {
	stored, err := store.RunByUID(reader, uid)
	if err == nil && stored.Workflow.Revision != revision {
		return store.ErrConflict
	}
	return err
}
