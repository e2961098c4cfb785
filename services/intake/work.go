package intake

import (
	"context"
	"log/slog"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const (
	compareTimeout = time.Minute
	// quietRetries is how often a comparison may lose a race before that is worth a warning.
	quietRetries = 5
)

// work compares the names in the queue, which gives none to two workers at once.
func (s *Service) work(ctx context.Context) {
	for {
		key, closed := s.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		if err := s.compare(ctx, key); err == nil {
			s.queue.Forget(key)
		} else if ctx.Err() == nil {
			if !overtaken(err) || s.queue.NumRequeues(key) >= quietRetries {
				slog.WarnContext(ctx, "cannot bring an object up to date, and will try again", "object", key.String(), "error", err)
			}
			s.queue.AddRateLimited(key)
		}
		s.queue.Done(key)
	}
}

func (s *Service) compare(ctx context.Context, key crd.Key) error {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	switch {
	case !s.scope.Watches(key):
		return nil
	case key.Kind == spec.KindWorkflow:
		return s.compareWorkflow(ctx, key)
	}
	return s.compareStored(ctx, key)
}

// overtaken reports whether a user or another replica changed something between a read and a write.
func overtaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || status.Code(err) == codes.AlreadyExists || status.Code(err) == codes.NotFound
}

// mayReportProgress spends from the budget, or else has the name compared again later. It does not
// wait, so that starts and ends never queue behind progress.
func (s *Service) mayReportProgress(key crd.Key) bool {
	allowed := s.budget.Allow()
	if !allowed {
		s.queue.AddAfter(key, s.interval)
	}
	return allowed
}
