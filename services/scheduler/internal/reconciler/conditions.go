package reconciler

import (
	"context"
	"errors"
	"reflect"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

var errUnevaluated = errors.New("is yet to be evaluated")

// conditions gives a transaction the costly expressions of `when` and `stopStrategy` that have been
// evaluated ahead of it, and remembers the first that has not.
type conditions struct {
	known  []evaluation
	wanted *expression.Job
}

type evaluation struct {
	job    expression.Job
	result expression.Result
	err    error
}

// Evaluate implements [expression.Evaluator].
func (c *conditions) Evaluate(job expression.Job) (expression.Result, error) {
	for _, known := range c.known {
		if reflect.DeepEqual(known.job, job) {
			return known.result, known.err
		}
	}
	if job.Quick {
		// If now() gave another text each time, the condition around it would never be found among the known ones.
		result := job.Run()
		c.known = append(c.known, evaluation{job: job, result: result})
		return result, nil
	}
	if c.wanted == nil {
		c.wanted = &job
	}
	return expression.Result{}, errUnevaluated
}

// write runs a transaction that reconciles a cron workflow. One that comes to a costly expression is
// rolled back, and runs again once that has been evaluated, so that no other write waits for it.
func (r *Reconciler) write(ctx context.Context, change func(*database.Tx, expression.Evaluator) error) error {
	for c := (&conditions{}); ; {
		err := r.db.Write(ctx, func(tx *database.Tx) error {
			c.wanted = nil
			if err := change(tx, c); c.wanted == nil {
				return err
			}
			return errUnevaluated
		})
		if !errors.Is(err, errUnevaluated) {
			return err
		}
		result, err := r.workers.Evaluate(ctx, *c.wanted)
		if err != nil && !errors.Is(err, expression.ErrLimit) {
			return err
		}
		c.known = append(c.known, evaluation{*c.wanted, result, err})
	}
}
