package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	// timerScanInterval bounds how late a timer fires when the replica that set it has died.
	timerScanInterval   = time.Second
	maxConcurrentTimers = 32
)

// fireTimers reconciles each run whose timer is due or whose inbox has events. It does so concurrently,
// so that a slow run delays no other.
func (r *Runner) fireTimers(ctx context.Context) {
	busy, finished := map[string]bool{}, make(chan string, maxConcurrentTimers)
	for {
		pause := r.fireDue(ctx, busy, finished)
		select {
		case uid := <-finished:
			for delete(busy, uid); len(finished) > 0; {
				delete(busy, <-finished)
			}
		case <-r.Inbox.Wakeups():
		case <-time.After(pause):
		case <-ctx.Done():
			for range busy {
				<-finished
			}
			return
		}
	}
}

// fireDue returns how long it is until the next timer.
func (r *Runner) fireDue(ctx context.Context, busy map[string]bool, finished chan<- string) time.Duration {
	limit := maxConcurrentTimers + int(r.slowCount.Load())
	timers, err := store.Timers(r.DB.Read(ctx), 2*limit)
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "cannot read the workflows' timers", "error", err)
	}
	for _, timer := range timers {
		if wait := time.Until(timer.At); wait > 0 {
			return min(wait, timerScanInterval)
		}
		if !busy[timer.UID] && len(busy) < limit {
			busy[timer.UID] = true
			go func() {
				r.fire(ctx, timer.UID)
				finished <- timer.UID
			}()
		}
	}
	return timerScanInterval
}

func (r *Runner) fire(ctx context.Context, uid string) {
	err := r.applyInbox(ctx, uid)
	if err == nil || ctx.Err() != nil {
		return
	}
	slog.WarnContext(ctx, "a workflow's timer will fire again", "uid", uid, "error", err)
	select {
	case <-time.After(timerScanInterval):
	case <-ctx.Done():
	}
}
