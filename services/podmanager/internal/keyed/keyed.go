// Package keyed runs a job for each of many keys: at once, side by side, and never twice at a time
// for one key. A slow key holds up no other.
//
// client-go's workqueue has a fixed number of workers, which slow keys would use up, and cannot cancel a
// delayed run when its key is woken earlier.
package keyed

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// Job does a key's work, and returns how long to wait before it runs again, or 0 if it need not.
// round counts the runs that have come since the key was last idle, from 0.
type Job[K comparable] func(ctx context.Context, key K, round int) (again time.Duration)

// Runner has a goroutine for each key that is running or waiting to run again.
type Runner[K comparable] struct {
	job Job[K]

	mu sync.Mutex
	// ctx is nil until Run is called.
	ctx     context.Context
	wakeups map[K]chan struct{}
	running sync.WaitGroup
}

// New returns a runner that collects keys until Run is called.
func New[K comparable](job Job[K]) *Runner[K] {
	return &Runner[K]{job: job, wakeups: make(map[K]chan struct{})}
}

// Wake runs the key's job now, or as soon as its present run is over.
func (r *Runner[K]) Wake(key K) { r.add(key, true) }

// Ensure runs the key's job, unless that is running or waiting to run again.
func (r *Runner[K]) Ensure(key K) { r.add(key, false) }

func (r *Runner[K]) add(key K, wake bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wakeup, active := r.wakeups[key]
	switch {
	case !active:
		r.wakeups[key] = make(chan struct{}, 1)
		r.start(key)
	case wake && r.ctx != nil && len(wakeup) == 0:
		wakeup <- struct{}{}
	}
}

// Run returns once ctx has ended and every job has returned.
func (r *Runner[K]) Run(ctx context.Context) {
	r.mu.Lock()
	r.ctx = ctx
	for key := range r.wakeups {
		r.start(key)
	}
	r.mu.Unlock()

	<-ctx.Done()
	r.mu.Lock()
	r.ctx = nil
	r.mu.Unlock()
	r.running.Wait()
}

func (r *Runner[K]) start(key K) {
	ctx, wakeup := r.ctx, r.wakeups[key]
	if ctx == nil {
		return
	}
	r.running.Go(func() {
		for round := 0; ctx.Err() == nil; round++ {
			again := r.job(ctx, key, round)
			if again <= 0 && r.retire(key) {
				return
			}
			wait(ctx, wakeup, again)
		}
	})
}

func wait(ctx context.Context, wakeup <-chan struct{}, limit time.Duration) {
	var timeout <-chan time.Time
	if limit > 0 {
		timeout = time.After(limit)
	}
	select {
	case <-ctx.Done():
	case <-wakeup:
	case <-timeout:
	}
}

// retire forgets a key, unless it has been woken.
func (r *Runner[K]) retire(key K) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.wakeups[key]) > 0 {
		return false
	}
	delete(r.wakeups, key)
	return true
}

// Backoff is a pause that doubles with each failure, from First up to Limit.
type Backoff struct{ First, Limit time.Duration }

// After returns the pause that follows so many earlier failures, less a random part to spread retries out.
func (b Backoff) After(failures int) time.Duration {
	pause := min(b.First<<min(failures, 20), b.Limit)
	return pause - rand.N(pause/4+1)
}
