package launches

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// ensureImages has a pod's images pulled, and takes the commands that its spec leaves open from them.
func (m *Manager) ensureImages(ctx context.Context, launch store.Launch, built podspec.Built) error {
	pod := built.Pod
	runsToolbox := func(c corev1.Container) bool { return built.Action != nil && c.Name == spec.MainContainer }
	images, err := m.Images.Ensure(ctx, podruntime.ImagesRequest{
		AttemptID: launch.AttemptID, Pod: pod, Wake: func() { m.attempts.Wake(launch.AttemptID) },
		Containers: slices.DeleteFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), runsToolbox),
	})
	if errors.As(err, new(podruntime.PullingError)) || errors.As(err, new(*podruntime.Refusal)) {
		return err
	} else if err != nil {
		return podruntime.BlockedError{Err: err}
	}
	finder := entrypoint.Finder{Images: map[string]entrypoint.Image{}}
	for name, image := range images {
		listed, ok := m.EntryPoints.Images[name]
		if !ok {
			listed = entrypoint.Image{Entrypoint: image.Entrypoint, Cmd: image.Cmd}
		}
		finder.Images[name] = listed
	}
	return finder.Fill(ctx, pod)
}

// reportLookUp tells the collector what an attempt waits for before it can have a pod. A failing registry or
// container engine has a deadline.
func (m *Manager) reportLookUp(ctx context.Context, launch store.Launch, lookUpErr error) error {
	stage, cause, again := collectorv1.PodStage_POD_STAGE_BLOCKED, landfallv1.Cause_CAUSE_IMAGE, lookUpErr
	if pulling, ok := errors.AsType[podruntime.PullingError](lookUpErr); ok {
		stage, cause, again = collectorv1.PodStage_POD_STAGE_PREPARING, landfallv1.Cause_CAUSE_UNSPECIFIED, postponedError(pulling.AskIn)
	} else if errors.Is(lookUpErr, errNotPlaced) {
		stage, cause = collectorv1.PodStage_POD_STAGE_QUEUED, landfallv1.Cause_CAUSE_UNSPECIFIED
	} else if errors.As(lookUpErr, new(podruntime.BlockedError)) {
		cause = landfallv1.Cause_CAUSE_START_BLOCKED
	}
	return errors.Join(again, m.observer.SendNoPod(ctx, launch.AttemptID, stage, cause, lookUpErr))
}
