// Package queue holds the names that are due to be reconciled, and decides when: at once, later
// because only progress has changed, or with a backoff after a failure.
package queue

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
)

const (
	firstRetry       = 50 * time.Millisecond
	longestRetry     = 30 * time.Second
	reconcileTimeout = time.Minute
	// quietRetries is how often a reconciliation may lose a race before that is worth a warning.
	quietRetries = 5
)

// Queue gives no name to two workers at once.
type Queue struct {
	workqueue.TypedRateLimitingInterface[crd.Key]

	// Interval and progressWrites limit the writes that only report progress.
	Interval       time.Duration
	progressWrites *rate.Limiter
}

// New returns a queue, which must be shut down.
func New(interval time.Duration, writesPerSecond int) *Queue {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[crd.Key](firstRetry, longestRetry)
	return &Queue{workqueue.NewTypedRateLimitingQueue(backoff), interval, rate.NewLimiter(rate.Limit(writesPerSecond), writesPerSecond)}
}

// AddLater adds a name after the interval.
func (q *Queue) AddLater(key crd.Key) { q.AddAfter(key, q.Interval) }

// MayReportProgress reports whether the rate limit allows a write, and otherwise adds the name later. It
// does not wait, so that starts and ends never queue behind progress.
func (q *Queue) MayReportProgress(key crd.Key) bool {
	allowed := q.progressWrites.Allow()
	if !allowed {
		q.AddLater(key)
	}
	return allowed
}

// Work reconciles one name after another, until the queue is shut down.
func (q *Queue) Work(ctx context.Context, reconcile func(context.Context, crd.Key) error) {
	for {
		key, closed := q.Get()
		if closed || ctx.Err() != nil {
			return
		}
		limited, cancel := context.WithTimeout(ctx, reconcileTimeout)
		if err := reconcile(limited, key); err == nil {
			q.Forget(key)
		} else if ctx.Err() == nil {
			if !isRace(err) || q.NumRequeues(key) >= quietRetries {
				slog.WarnContext(ctx, "cannot bring an object up to date, and will try again", "object", key.String(), "error", err)
			}
			q.AddRateLimited(key)
		}
		cancel()
		q.Done(key)
	}
}

// isRace reports whether a user or another replica changed something between a read and a write.
func isRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || status.Code(err) == codes.AlreadyExists || status.Code(err) == codes.NotFound
}
