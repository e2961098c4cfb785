package launches

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

const (
	meter = metrics.Meter("pod-manager")
	// tracedTries keeps a launch that waits days for quota from filling its trace.
	tracedTries = 10
)

var handOver = meter.Seconds("landfall.handover.duration", "From the end of an attempt to the request for a pod that follows from it.",
	.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60)

func (m *Manager) launchInSpan(ctx context.Context, launch store.Launch) error {
	parent := launch.Order.GetTraceparent()
	if parent == "" || launch.Failures >= tracedTries {
		return m.launch(ctx, launch)
	}
	ctx, span := tracing.PodManager.Start(tracing.Within(ctx, parent), "create pod", trace.WithAttributes(
		attribute.String("landfall.attempt.id", launch.AttemptID), attribute.Int("landfall.launch.try", launch.Failures+1)))
	err := m.launch(ctx, launch)
	if _, postponed := errors.AsType[postponedError](err); postponed {
		span.End()
	} else {
		tracing.End(span, err)
	}
	return err
}

// recordLaunchLatency leaves out later tries, which have waited for the cluster and not for Landfall.
func recordLaunchLatency(ctx context.Context, launch store.Launch) {
	if ending := launch.Order.GetFollowsEndingAt(); ending != nil && launch.Failures == 0 {
		handOver.Record(ctx, max(time.Since(ending.AsTime()), 0).Seconds())
	}
}
