package runner

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// quickAllowance is how long a turn may wait for expressions while it has the run to itself.
const quickAllowance = 100 * time.Millisecond

// Command is one call of the engine. After an error, the run must be as it was.
type Command func(run *engine.Run, now time.Time) (engine.Changes, error)

// turn is what a decision starts from.
type turn struct {
	reader database.Reader
	stored store.Run
	// cached is this replica's copy of the run, or nil.
	cached    *engine.Run
	evaluator *worker.Evaluator
}

// decision is what comes of a turn.
type decision struct {
	workflow *landfallv1.Workflow
	// run is the copy to keep once change has committed, or nil.
	run *engine.Run
	// change is nil if there is nothing to store.
	change func(*database.Tx) error
}

// decider reads and thinks, and stores nothing, so its decision can be thrown away.
type decider func(turn) (decision, error)

func (t turn) play(decide decider) (decision, error) {
	d, err := decide(t)
	if unfinished := t.evaluator.Err(); unfinished != nil {
		return decision{}, unfinished
	}
	return d, err
}

// Do gives a run a turn, and returns its summary once that is durable.
func (r *Runner) Do(ctx context.Context, uid string, command Command) (*landfallv1.Workflow, error) {
	return r.takeTurn(ctx, uid, r.commanding(command))
}

// turnTaker is quickTurn, slowTurn, or takeTurn, which tries the one and then the other.
type turnTaker func(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error)

func (r *Runner) takeTurn(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	workflow, err := r.quickTurn(ctx, uid, decide)
	if errors.Is(err, worker.ErrSlow) {
		return r.slowTurn(ctx, uid, decide)
	}
	return workflow, err
}

// quickTurn has the run to itself from its first read to its commit. If its expressions are slow, it
// changes nothing and fails with [worker.ErrSlow].
func (r *Runner) quickTurn(ctx context.Context, uid string, decide decider) (*landfallv1.Workflow, error) {
	entry := r.cache.acquire(uid)
	defer r.cache.release(entry)
	var d decision
	var serverStart int64
	err := r.db.Update(ctx, uid, func(reader database.Reader) (func(*database.Tx) error, error) {
		stored, err := store.RunByUID(reader, uid)
		if err == nil {
			serverStart, err = reader.ServerStart()
		}
		if err == nil {
			d, err = turn{reader, stored, entry.take(serverStart), r.quickEvaluator(ctx)}.play(decide)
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
