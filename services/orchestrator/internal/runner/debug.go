package runner

import (
	"context"
	"errors"
	"time"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Step resolves one node of a run. It returns nil if there is no such node.
func (r *Runner) Step(ctx context.Context, record *orchestratorv1.RunRecord, nodeID string) (step *landfallv1.Step, err error) {
	err = r.withCopy(ctx, record, func(run *engine.Run) error {
		step, err = run.Step(nodeID)
		return err
	})
	return step, err
}

// Absorbs tries an attempt's ending on a copy of its run.
func (r *Runner) Absorbs(ctx context.Context, uid, attemptID string, ending *orchestratorv1.Ending) (absorbs bool, err error) {
	stored, err := store.RunByUID(r.DB.Read(ctx), uid)
	if err != nil {
		return false, err
	}
	err = r.withCopy(ctx, stored.RunRecord, func(run *engine.Run) error {
		absorbs = run.Absorbs(time.Now(), attemptID, ending)
		return nil
	})
	return absorbs, err
}

// withCopy loads a run for work that is not stored.
func (r *Runner) withCopy(ctx context.Context, record *orchestratorv1.RunRecord, work func(*engine.Run) error) error {
	run, err := r.catchUp(r.DB.Read(ctx), nil, record)
	if err != nil {
		return err
	}
	evaluator := r.slowWorkers.Evaluator(ctx)
	run.Evaluator = evaluator
	err = recovering(record, func() error { return work(run) })
	return errors.Join(err, evaluator.Err())
}
