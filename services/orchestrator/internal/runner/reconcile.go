package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// quickAllowance is how long a reconciliation may wait for expressions while it has the run locked.
const quickAllowance = 100 * time.Millisecond

// Command is one call of the engine. After an error, the run must be as it was.
type Command func(run *engine.Run, now time.Time) (engine.Changes, error)

// input is what a decision starts from.
type input struct {
	reader database.Reader
	stored store.Run
	// cached is this replica's copy of the run, or nil.
	cached    *engine.Run
	evaluator *worker.Evaluator
}

// decision is the result of a reconciliation, before it is committed.
type decision struct {
	workflow *landfallv1.Workflow
	// run is the copy to keep once change has committed, or nil.
	run *engine.Run
	// change is nil if there is nothing to store.
	change func(*database.Tx) error
}

// decider reads and computes, but stores nothing, so its decision can be thrown away.
type decider func(input) (decision, error)

// decide fails if an expression was cut short, whatever the decider made of that.
func (in input) decide(decide decider) (decision, error) {
	d, err := decide(in)
	if unfinished := in.evaluator.Err(); unfinished != nil {
		return decision{}, unfinished
	}
	return d, err
}

// Do reconciles a run with a command, and returns its summary once that is durable.
func (r *Runner) Do(ctx context.Context, uid string, command Command) (*landfallv1.Workflow, error) {
	return r.reconcile(ctx, uid, r.deciderFor(command))
}

// TryDo is Do, but changes nothing and fails with [worker.ErrSlow] if the run's expressions are slow.
func (r *Runner) TryDo(ctx context.Context, uid string, command Command) (*landfallv1.Workflow, error) {
	return r.reconcileQuickly(ctx, uid, r.deciderFor(command))
}

// reconcileFunc is reconcileQuickly, reconcileSlowly, or reconcile, which tries the one and then the other.
type reconcileFunc func(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error)

func (r *Runner) reconcile(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	workflow, err := r.reconcileQuickly(ctx, uid, decide)
	if errors.Is(err, worker.ErrSlow) {
		return r.reconcileSlowly(ctx, uid, decide)
	}
	return workflow, err
}

// reconcileQuickly locks the run from its first read to its commit. If its expressions are slow, it
// changes nothing and fails with [worker.ErrSlow].
func (r *Runner) reconcileQuickly(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	entry := r.cache.acquire(uid)
	defer r.cache.release(entry)
	var d decision
	var serverStart int64
	err := r.DB.Update(ctx, uid, func(reader database.Reader) (func(*database.Tx) error, error) {
		stored, err := store.RunByUID(reader, uid)
		if err == nil {
			serverStart, err = reader.ServerStart()
		}
		if err == nil {
			d, err = input{reader, stored, entry.take(serverStart), r.quickEvaluator(ctx)}.decide(decide)
		}
		return d.change, err
	})
	if errors.Is(err, worker.ErrSlow) {
		entry.slow.Store(true)
	}
	if err != nil {
		return nil, err
	}
	return entry.keep(serverStart, d.run, d.workflow), nil
}

func (r *Runner) quickEvaluator(ctx context.Context) *worker.Evaluator {
	evaluator := r.quickWorkers.Evaluator(ctx)
	evaluator.Allowance = quickAllowance
	return evaluator
}

// reconcileSlowly is for a run whose expressions are slow. It holds no lock and no connection until its
// commit, so nothing waits for it. If the run changes meanwhile, it stops computing and starts again.
func (r *Runner) reconcileSlowly(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	r.slowCount.Add(1)
	defer r.slowCount.Add(-1)
	r.Inbox.Wake() // If a timer started this one, another timer may now fire in its place.
	for {
		if workflow, err := r.tryReconcileSlowly(ctx, uid, decide); !errors.Is(err, store.ErrConflict) {
			return workflow, err
		}
	}
}

func (r *Runner) tryReconcileSlowly(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	changed, unsubscribe := r.DB.Subscribe(store.Topic(uid))
	defer unsubscribe()
	serverStart, err := r.DB.Read(ctx).ServerStart()
	if err != nil {
		return nil, err
	}
	stored, err := store.RunByUID(r.DB.Read(ctx), uid)
	if err != nil {
		return nil, err
	}
	revision := stored.Workflow.Revision
	computing, stop := r.whileAtRevision(ctx, uid, revision, changed)
	entry := r.cache.acquire(uid)
	in := input{r.DB.Read(ctx), stored, entry.take(serverStart), r.slowWorkers.Evaluator(computing)}
	r.cache.release(entry)
	d, failure := in.decide(decide)
	stop()

	entry = r.cache.acquire(uid)
	defer r.cache.release(entry)
	err = r.DB.Update(ctx, uid, func(reader database.Reader) (func(*database.Tx) error, error) {
		// A failure, too, may only be the result of reading a run that was changing.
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
	entry.slow.Store(in.evaluator.Took() > quickAllowance)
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
				if err := checkRevision(r.DB.Read(ctx), uid, revision); err != nil {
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
