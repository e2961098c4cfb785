// Package worker owns the limits on an expression's time and memory.
//
// Go cannot stop a goroutine, and an expression can spend its time in any library that it calls. So
// expressions run in workers: copies of this program that take one job at a time over their standard
// input, and exit when a job passes a limit. Any program that imports this package can be one.
package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

const (
	// poolSize is how many jobs a Pool runs at once.
	poolSize = 8
	// idleLimit is how long a worker is kept without a job.
	idleLimit = time.Minute
)

// Pool starts workers as jobs need them, and bounds how many its callers use at once.
type Pool struct {
	busy chan struct{}
	idle *idleWorkers
}

// NewPool returns a Pool with no workers.
func NewPool() *Pool { return &Pool{make(chan struct{}, poolSize), &idleWorkers{}} }

// Sibling returns a Pool that shares p's idle workers, and whose callers never wait for p's.
func (p *Pool) Sibling() *Pool { return &Pool{make(chan struct{}, poolSize), p.idle} }

// Evaluate runs a job, and stops computing if ctx ends. An error that wraps
// [expression.ErrLimit] is the expression's fault. After any other, the job is yet to be done.
func (p *Pool) Evaluate(ctx context.Context, job expression.Job) (expression.Result, error) {
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return expression.Result{}, context.Cause(ctx)
	}
	result, err := p.evaluateIn(ctx, p.idle.take(), job)
	if errors.Is(err, errCrashed) {
		return p.evaluateIn(ctx, nil, job) // Something else may have killed the worker.
	}
	return result, err
}

// evaluateIn starts a worker if it is given none.
func (p *Pool) evaluateIn(ctx context.Context, w *process, job expression.Job) (result expression.Result, err error) {
	if w == nil {
		if w, err = start(); err != nil {
			return result, err
		}
	}
	if result, err = w.evaluate(ctx, job); err == nil {
		p.idle.put(w)
	}
	return result, err
}

// idleWorkers are those that have no job.
type idleWorkers struct {
	mu      sync.Mutex
	workers []*process
}

// take returns the worker that was used last, so that spare ones reach idleLimit. It gives nil for none.
func (i *idleWorkers) take() *process {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.workers) == 0 {
		return nil
	}
	w := i.workers[len(i.workers)-1]
	i.workers = i.workers[:len(i.workers)-1]
	w.idleTimer.Stop()
	return w
}

func (i *idleWorkers) put(w *process) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.workers = append(i.workers, w)
	w.idleTimer = time.AfterFunc(idleLimit, func() {
		if i.remove(w) {
			w.stop()
		}
	})
}

func (i *idleWorkers) remove(w *process) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	at := slices.Index(i.workers, w)
	if at >= 0 {
		i.workers = slices.Delete(i.workers, at, at+1)
	}
	return at >= 0
}
