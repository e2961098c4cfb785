// Package ratelimit hands out the tokens of a rate limit to the attempts that wait for them in one replica.
// Runs are served round-robin, so that a wide loop holds up no other workflow. Within a run, the first to come is served first.
package ratelimit

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// retryPause follows a failure of the bucket.
const retryPause = time.Second

// Bucket takes a token and returns 0, or else returns how long it is until there is one.
type Bucket func(context.Context) (wait time.Duration, err error)

// Limiter asks the bucket on behalf of all who wait, so that its load does not grow with their number.
type Limiter struct {
	bucket  Bucket
	burst   int
	wake    func(attemptID string)
	changed chan struct{}

	mu      sync.Mutex
	waiting fairQueue
	// served have a token that they have yet to take.
	served map[string]bool
}

// New returns a limiter that calls wake, which must not block, when it has a token for an attempt. No more than
// burst tokens are held for attempts at a time, since those might all be spent at once.
func New(bucket Bucket, burst int, wake func(attemptID string)) *Limiter {
	return &Limiter{bucket: bucket, burst: max(burst, 1), wake: wake, changed: make(chan struct{}, 1), served: map[string]bool{}}
}

// Take spends a token. If there is none for the attempt, it is in the queue until it is served or leaves.
func (l *Limiter) Take(ctx context.Context, runUID, attemptID string) (taken bool, err error) {
	var mustWait bool // An attempt asks the bucket itself only if nobody waits.
	l.change(func() {
		if taken = l.served[attemptID]; taken {
			delete(l.served, attemptID)
		} else if mustWait = l.waiting.len() > 0; mustWait {
			l.waiting.add(runUID, attemptID)
		}
	})
	if taken || mustWait {
		return taken, nil
	}
	if wait, err := l.bucket(ctx); err != nil || wait == 0 {
		return err == nil, err
	}
	l.change(func() { l.waiting.add(runUID, attemptID) })
	return false, nil
}

// Leave gives up an attempt's position or its token, if it has one.
func (l *Limiter) Leave(attemptID string) {
	l.change(func() {
		l.waiting.remove(attemptID)
		delete(l.served, attemptID)
	})
}

// Len is how many wait.
func (l *Limiter) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting.len()
}

func (l *Limiter) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// Run serves the queue until ctx ends.
func (l *Limiter) Run(ctx context.Context) {
	for ctx.Err() == nil {
		var changed <-chan struct{}
		var due <-chan time.Time
		if l.needsToken() {
			due = time.After(l.serve(ctx))
		} else {
			changed = l.changed
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-due:
		}
	}
}

func (l *Limiter) needsToken() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting.len() > 0 && len(l.served) < l.burst
}

// serve gives a token to the next attempt, or returns how long to wait for one.
func (l *Limiter) serve(ctx context.Context) time.Duration {
	wait, err := l.bucket(ctx)
	if err != nil {
		if ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot count pods against the rate limit yet", "error", err)
		}
		return retryPause
	}
	if wait > 0 {
		return wait
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if attemptID, found := l.waiting.next(); found {
		l.served[attemptID] = true
		l.wake(attemptID)
	}
	return 0
}
