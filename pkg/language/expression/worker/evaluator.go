package worker

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

// ErrSlow says that an Evaluator's jobs need more than its Allowance.
var ErrSlow = errors.New("the expressions are slow")

// Evaluator runs the jobs of one piece of work, one at a time.
type Evaluator struct {
	// Allowance is how long the jobs may take together, unless it is 0.
	Allowance time.Duration

	ctx  context.Context //nolint:containedctx // it lives no longer than the call that made it
	pool *Pool
	took time.Duration
	err  error
}

// Evaluator returns an Evaluator whose jobs end with ctx.
func (p *Pool) Evaluator(ctx context.Context) *Evaluator { return &Evaluator{ctx: ctx, pool: p} }

// Evaluate implements [expression.Evaluator].
func (e *Evaluator) Evaluate(job expression.Job) (expression.Result, error) {
	if job.Quick {
		return job.Run(), nil
	}
	if e.err != nil {
		return expression.Result{}, e.err
	}
	ctx, began := e.ctx, time.Now()
	if e.Allowance > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, e.Allowance-e.took, ErrSlow)
		defer cancel()
	}
	result, err := e.pool.Evaluate(ctx, job)
	if e.took += time.Since(began); !errors.Is(err, expression.ErrLimit) {
		e.err = err
	}
	return result, err
}

// Took is how long the jobs have taken so far.
func (e *Evaluator) Took() time.Duration { return e.took }

// Err says why a job was left undone, if one was. All that came of the work must then be thrown away.
func (e *Evaluator) Err() error { return e.err }
