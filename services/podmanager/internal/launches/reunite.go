package launches

import (
	"context"
	"errors"
	"slices"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

var errPodDeleted = errors.New("pod deleted")

// reunite finds the pod of a claimed attempt, which a crash kept from being recorded. It existed
// before the claim, so if a list made now lacks it, it has been deleted.
func (m *Manager) reunite(ctx context.Context, launch store.Launch) error {
	listCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pods, err := m.Runtime.List(listCtx, false)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(pods, func(pod podruntime.Pod) bool { return madeBy(launch, pod) })
	if i < 0 {
		return m.tellNoPod(ctx, launch, collectorv1.PodStage_POD_STAGE_DEAD, landfallv1.Cause_CAUSE_POD_DELETED, errPodDeleted)
	}
	_, _, err = m.adopt(ctx, pods[i])
	return err
}
