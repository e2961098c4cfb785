package launches

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// checkShared leaves a pod alone for as long as the collector needs it, whatever has become of the attempt
// for which it was made. Then it is kept or deleted as its last attempt's release says.
func (m *Manager) checkShared(ctx context.Context, launch store.Launch) (again time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	pod, err := m.Collector.CheckPod(ctx, &collectorv1.CheckPodRequest{AttemptId: launch.AttemptID})
	switch {
	case err != nil:
		return 0, fmt.Errorf("ask whether the pod is still needed: %w", err)
	case pod.GetNeeded() && pod.GetStarted() && launch.UID == "":
		return m.Timing.CheckShared, m.observer.Recover(ctx, launch)
	case pod.GetNeeded():
		return m.Timing.CheckShared, nil
	}
	if err := m.Store.Unshare(ctx, launch, pod.GetLastAttemptId(), time.Now()); err != nil {
		return 0, err
	}
	if launch.UID != "" {
		m.attempts.Wake(launch.AttemptID)
	}
	return 0, nil
}

// withLastRelease returns a launch with the release of the last attempt in its pod, since its own may run on
// for hours in another. If that release has yet to come, the launch is not ready, and will be woken by it.
func (m *Manager) withLastRelease(ctx context.Context, launch store.Launch) (_ store.Launch, ready bool, err error) {
	switch {
	case launch.Unused: // It ran nothing, so it is deleted at once.
		launch.ReleasedAt, launch.Abandoned, launch.Deletion = time.Now(), true, &podmanagerv1.PodDeletion{Delay: durationpb.New(0)}
		launch.DeletionAt = time.Time{}
	case launch.LastAttemptID != "":
		last, err := m.Store.Launch(ctx, launch.LastAttemptID)
		if err != nil || !last.Released() {
			return launch, false, err
		}
		launch.ReleasedAt, launch.Abandoned, launch.Deletion, launch.DeletionAt = last.ReleasedAt, last.Abandoned, last.Deletion, last.DeletionAt
	}
	return launch, true, nil
}
