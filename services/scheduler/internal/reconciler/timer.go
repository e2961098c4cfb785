package reconciler

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

const (
	// dueTopic is notified when a cron workflow falls due sooner than it did.
	dueTopic = "scheduler"
	// maxWorkers is how many cron workflows are reconciled at once. On SQLite they share commits.
	maxWorkers = 128
	duePage    = 8 * maxWorkers
	// retryDelay keeps a cron workflow that has failed, and is still due, out of a tight loop.
	retryDelay = 250 * time.Millisecond
	// maxSleep makes up for a lost notification, and for a clock that is set forward. It is less
	// than the shortest starting deadline.
	maxSleep = time.Second
)

// timer starts a worker for each cron workflow that is due, and sleeps until the next one is.
type timer struct {
	*Reconciler

	running sync.WaitGroup
	// semaphore has an element for each worker.
	semaphore chan struct{}
	// busy holds the UIDs that have a worker, and freed is signalled when one has finished.
	busy  sync.Map
	freed chan struct{}
}

// Run reconciles cron workflows as they fall due, until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	t := &timer{Reconciler: r, semaphore: make(chan struct{}, maxWorkers), freed: make(chan struct{}, 1)}
	defer t.running.Wait()
	sooner, unsubscribe := r.db.Subscribe(dueTopic)
	defer unsubscribe()
	for ctx.Err() == nil {
		sleep, err := t.startDue(ctx)
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot read which cron workflows are due", "error", err)
			sleep = maxSleep
		}
		select {
		case <-time.After(sleep):
		case <-sooner:
		case <-t.freed:
		case <-ctx.Done():
		}
	}
}

func (t *timer) startDue(ctx context.Context) (sleep time.Duration, err error) {
	now := time.Now()
	due, err := store.Due(t.db.Read(ctx), now, duePage)
	if err != nil {
		return 0, err
	}
	for _, uid := range due {
		if _, taken := t.busy.LoadOrStore(uid, true); !taken {
			t.semaphore <- struct{}{}
			t.running.Go(func() { t.work(ctx, uid) })
		}
	}
	next, err := store.NextDue(t.db.Read(ctx), now)
	if next.IsZero() {
		return maxSleep, err
	}
	return min(time.Until(next), maxSleep), err
}

func (t *timer) work(ctx context.Context, uid string) {
	if err := t.reconcile(ctx, uid); err != nil && !errors.Is(err, store.ErrNotFound) && ctx.Err() == nil {
		slog.WarnContext(ctx, "a cron workflow will be tried again", "uid", uid, "error", err)
		select {
		case <-time.After(retryDelay):
		case <-ctx.Done():
		}
	}
	t.busy.Delete(uid)
	<-t.semaphore
	select {
	case t.freed <- struct{}{}:
	default:
	}
}
