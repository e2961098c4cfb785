package observer

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// leftoverPods lists the pods that were deleted and will not go. No workflow waits for them, and none
// is removed by force, which would hide what its node still holds.
type leftoverPods struct {
	pods sync.Map // Its keys are podruntime.Refs.
}

func (l *leftoverPods) note(pod podruntime.Pod) {
	if pod.WhyLeftOver == "" {
		l.pods.Delete(pod.Ref)
	} else if _, known := l.pods.Swap(pod.Ref, nil); !known {
		slog.Warn("a deleted pod is left over", "namespace", pod.Namespace, "pod", pod.Name, "why", pod.WhyLeftOver)
	}
}

func (l *leftoverPods) list() (refs []podruntime.Ref) {
	for ref := range l.pods.Range {
		refs = append(refs, ref.(podruntime.Ref))
	}
	return refs
}

// forgetGone makes up for the watch, which does not follow pods that were kept.
func (l *leftoverPods) forgetGone(ctx context.Context, runtime podruntime.Runtime, listed map[podruntime.Ref]bool) {
	for _, ref := range l.list() {
		if listed[ref] {
			continue
		}
		if _, err := runtime.Get(ctx, ref); errors.Is(err, podruntime.ErrGone) {
			l.pods.Delete(ref)
		}
	}
}

// publish counts the pods in a metric until ctx ends. The log names them.
func (l *leftoverPods) publish(ctx context.Context) {
	gauge := meter.Gauge("landfall.pods.leftover", "{pod}", "Pods that were deleted and will not go.")
	meter.Publish(ctx, func(_ context.Context, observer metric.Observer) error {
		observer.ObserveFloat64(gauge, float64(len(l.list())))
		return nil
	}, gauge)
}
