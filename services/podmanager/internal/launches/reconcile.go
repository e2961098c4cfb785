package launches

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// reconcile does whatever a launch needs now, and stores when it next needs anything.
func (m *Manager) reconcile(ctx context.Context, attemptID string, round int) time.Duration {
	m.workers.acquire()
	defer m.workers.release()
	launch, err := m.Store.Launch(ctx, attemptID)
	switch {
	case errors.Is(err, store.ErrNoLaunch), err == nil && !launch.Pending:
		m.limiter.done(attemptID, nil)
		return 0
	case err != nil:
		warn(ctx, "cannot read a launch", err, slog.String("attempt", attemptID))
		return m.Timing.retry().After(round)
	}
	var again time.Duration
	var ready bool
	// Even a released attempt is stopped: it may be in a pod that its release does not remove.
	if launch.Stop != nil {
		err = m.stop(ctx, launch, launch.Stop)
	}
	if err == nil {
		launch, ready, err = m.withLastRelease(ctx, launch)
	}
	if ready {
		again, err = m.act(ctx, launch)
	}
	m.limiter.done(attemptID, err)
	if err != nil {
		again = m.failed(ctx, &launch, err)
	}
	if again == 0 {
		err = m.Store.Finish(ctx, launch)
	} else {
		err = m.Store.Postpone(ctx, launch, time.Now().Add(again+m.Timing.Takeover))
	}
	if err != nil {
		warn(ctx, "cannot store a launch's progress", err, slog.String("attempt", attemptID))
	}
	if again > m.Timing.LastCleanUpRetry && again > m.Timing.Linger {
		return 0 // A pod may be kept for days before it is deleted. That needs its row, but no goroutine.
	}
	return again
}

func (m *Manager) act(ctx context.Context, launch store.Launch) (again time.Duration, err error) {
	switch {
	case launch.Shared: // Its pod is released only in a later round, once checkShared has given it up.
		if launch.Order != nil {
			if err := m.launchInSpan(ctx, launch); err != nil {
				return 0, err
			}
		}
		return m.checkShared(ctx, launch)
	case launch.Deletion != nil:
		// A run that ends may give up thousands of pods at once.
		m.workers.release()
		defer m.workers.acquire()
		m.cleanUpWorkers.acquire()
		defer m.cleanUpWorkers.release()
		return m.release(ctx, launch)
	case launch.Released():
		return m.release(ctx, launch)
	case launch.Order != nil:
		return 0, m.launchInSpan(ctx, launch)
	}
	return 0, nil
}

// postponedError says how long a launch has to wait: for a token of the rate limit, for a pull, or for an earlier pod to take its attempt.
type postponedError time.Duration

func (e postponedError) Error() string {
	return "the pod is postponed for " + time.Duration(e).String()
}

// failed counts a failure, and returns the pause before the next try.
func (m *Manager) failed(ctx context.Context, launch *store.Launch, err error) time.Duration {
	if wait, ok := errors.AsType[postponedError](err); ok {
		launch.Failures++
		return time.Duration(wait)
	}
	backoff := m.Timing.retry()
	if launch.Released() {
		backoff = m.Timing.cleanUpRetry()
	}
	pause := backoff.After(launch.Failures)
	launch.Failures++
	// A wait for quota is logged ever more rarely, and a deletion only once it has taken too long.
	logged := launch.Failures&(launch.Failures-1) == 0
	if deleting := errors.Is(err, podruntime.ErrStillThere); deleting || launch.Released() {
		logged = !deleting || launch.Failures > quietTries
	}
	if logged {
		warn(tracing.Within(ctx, launch.Order.GetTraceparent()), "a launch's work is unfinished, and will be tried again", err,
			slog.String("attempt", launch.AttemptID), slog.Int("tries", launch.Failures))
	}
	return pause
}

func (m *Manager) cancel(ctx context.Context, launch store.Launch, cause landfallv1.Cause, message string) error {
	return m.stop(ctx, launch, &podmanagerv1.Stop{Cause: cause, Message: message})
}

// stop fails with podruntime.ErrStillThere for as long as the attempt waits for its pod to go, so
// that it is repeated, and a deleted run is not forgotten meanwhile.
func (m *Manager) stop(ctx context.Context, launch store.Launch, stop *podmanagerv1.Stop) error {
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	response, err := m.Collector.CancelAttempt(ctx, &collectorv1.CancelAttemptRequest{
		AttemptId: launch.AttemptID, RunUid: launch.RunUID, Cause: stop.GetCause(), Message: strings.ToValidUTF8(stop.GetMessage(), "\uFFFD"),
		IfUnclaimed: stop.GetIfUnclaimed(), HoldsLock: stop.GetHoldsLock(),
	})
	if err != nil {
		return fmt.Errorf("cancel the attempt: %w", err)
	}
	if response.GetDeletePod() {
		return m.delete(ctx, launch.Ref)
	}
	return nil
}
