package scheduler

import (
	"context"
	"errors"
	"reflect"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

var errUnevaluated = errors.New("is yet to be evaluated")

// conditions gives a transaction the costly expressions of `when` and `stopStrategy` that have been
// evaluated ahead of it, and notes the first that has not.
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
		// If now() gave each try another text, the condition around it would never be a known one.
		result := job.Run()
		c.known = append(c.known, evaluation{job: job, result: result})
		return result, nil
	}
	if c.wanted == nil {
		c.wanted = &job
	}
	return expression.Result{}, errUnevaluated
}

// write runs a transaction that gives a cron workflow a turn. One that comes to a costly expression is
// rolled back, and runs again once that has been evaluated, so that no other write waits for it.
func (s *Service) write(ctx context.Context, change func(*database.Tx, expression.Evaluator) error) error {
	for c := (&conditions{}); ; {
		err := s.db.Write(ctx, func(tx *database.Tx) error {
			c.wanted = nil
			if err := change(tx, c); c.wanted == nil {
				return err
			}
			return errUnevaluated
		})
		if !errors.Is(err, errUnevaluated) {
			return err
		}
		result, err := s.workers.Evaluate(ctx, *c.wanted)
		if err != nil && !errors.Is(err, expression.ErrLimit) {
			return err
		}
		c.known = append(c.known, evaluation{*c.wanted, result, err})
	}
}
