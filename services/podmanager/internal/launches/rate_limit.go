package launches

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/ratelimit"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// renewalGap spaces out the tries of the launches in a long queue. Each is woken for its token, and
// runs meanwhile only so that no other replica takes it over.
const renewalGap = 10 * time.Millisecond

var errRateLimited = errors.New("the pod is queued by the config's resourceRateLimit")

// rateLimiter is nil where there is no limit.
type rateLimiter struct {
	*ratelimit.Limiter

	// tried has the attempts whose pods have been asked for, and blocked those whose last try failed with a podruntime.BlockedError.
	tried, blocked sync.Map
}

func (m *Manager) newRateLimiter() *rateLimiter {
	if m.RateLimit == nil {
		return nil
	}
	bucket := func(ctx context.Context) (time.Duration, error) {
		ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
		defer cancel()
		return m.Store.TakeToken(ctx, *m.RateLimit, time.Now())
	}
	return &rateLimiter{Limiter: ratelimit.New(bucket, m.RateLimit.Burst, m.attempts.Wake)}
}

// checkRateLimit returns nil if a launch may create its pod now, and takes a token for that.
func (m *Manager) checkRateLimit(ctx context.Context, launch store.Launch) error {
	if m.limiter == nil || launch.UID != "" {
		return nil
	}
	// Blocked launches queue apart, since their deadline could pass behind the rest of a wide loop.
	queue := launch.RunUID
	if _, blocked := m.limiter.blocked.Load(launch.AttemptID); blocked {
		queue += "/blocked"
	}
	taken, err := m.limiter.Take(ctx, queue, launch.AttemptID)
	if err != nil {
		return fmt.Errorf("count the pod against the rate limit: %w", err)
	}
	if taken {
		m.limiter.tried.Store(launch.AttemptID, nil)
		return nil
	}
	// Why an earlier try failed is the better reason, and to replace it would restart its deadline.
	if _, tried := m.limiter.tried.Load(launch.AttemptID); !tried {
		why := fmt.Errorf("%w of %v a second", errRateLimited, m.RateLimit.Limit)
		if err := m.observer.SendNoPod(ctx, launch.AttemptID, collectorv1.PodStage_POD_STAGE_QUEUED, landfallv1.Cause_CAUSE_UNSPECIFIED, why); err != nil {
			return errors.Join(errRateLimited, err)
		}
	}
	pause := min(max(time.Duration(m.limiter.Len())*renewalGap, m.Timing.LastRetry), m.Timing.LastCleanUpRetry)
	return errors.Join(errRateLimited, postponedError(pause))
}

// done takes a launch out of the queue, unless its try has ended in waiting there.
func (l *rateLimiter) done(attemptID string, outcome error) {
	if l == nil || errors.Is(outcome, errRateLimited) {
		return
	}
	l.Leave(attemptID)
	if errors.As(outcome, new(podruntime.BlockedError)) {
		l.blocked.Store(attemptID, nil)
	} else {
		l.blocked.Delete(attemptID)
	}
	if outcome == nil {
		l.tried.Delete(attemptID)
	}
}

func (l *rateLimiter) run(ctx context.Context) {
	if l != nil {
		l.Run(ctx)
	}
}
