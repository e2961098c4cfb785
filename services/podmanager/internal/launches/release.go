package launches

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// quietTries is how often a deleted object is checked before it is logged: with the default timing,
// long enough for Kubernetes' usual grace period.
const quietTries = 8

// release keeps or deletes the pod of an attempt that is over.
func (m *Manager) release(ctx context.Context, launch store.Launch) (again time.Duration, err error) {
	if launch.UID == "" {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	pod, err := m.Runtime.Get(ctx, launch.Ref)
	switch {
	case errors.Is(err, podruntime.ErrGone):
		return 0, nil
	case err != nil:
		return 0, err
	case pod.Finished:
		return m.applyPodGC(ctx, launch, pod)
	}
	left := m.Timing.Linger - time.Since(launch.ReleasedAt)
	if pod.MayLag {
		left += m.Timing.Lag
	}
	if left > 0 && !launch.Abandoned && mayFinish(pod) {
		return min(left, m.Timing.Linger), nil
	}
	return 0, m.delete(ctx, launch.Ref)
}

// applyPodGC keeps a finished pod, for good or until its podGC says.
func (m *Manager) applyPodGC(ctx context.Context, launch store.Launch, pod podruntime.Pod) (again time.Duration, err error) {
	selector, err := labels.Parse(launch.Deletion.GetSelector())
	if err != nil {
		warn(ctx, "a pod is kept, since its podGC selector is malformed", err, slog.String("pod", pod.Name))
	}
	if launch.Deletion == nil || err != nil || !selector.Matches(labels.Set(pod.Labels)) {
		return 0, m.Runtime.Keep(ctx, launch.Ref)
	}
	delay := m.Timing.DeleteDelay
	if own := launch.Deletion.GetDelay(); own != nil {
		delay = own.AsDuration()
	}
	if left := time.Until(launch.DeletionAt.Add(delay)); left > 0 {
		return left, m.Runtime.Keep(ctx, launch.Ref)
	}
	return 0, m.delete(ctx, launch.Ref)
}

// mayFinish includes pods that seem yet to start, since a quick command ends before its pod's status says that it began.
func mayFinish(pod podruntime.Pod) bool {
	switch pod.State.GetStage() {
	case collectorv1.PodStage_POD_STAGE_STARTING, collectorv1.PodStage_POD_STAGE_PREPARING, collectorv1.PodStage_POD_STAGE_BLOCKED,
		collectorv1.PodStage_POD_STAGE_RUNNING:
		return true
	}
	return false
}

// delete always returns an error, because only a later check can tell that the pod has gone.
func (m *Manager) delete(ctx context.Context, pod podruntime.Ref) error {
	if err := m.Runtime.Delete(ctx, pod); err != nil {
		return err
	}
	return fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, podruntime.ErrStillThere)
}
