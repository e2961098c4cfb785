package launches

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/sharing"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

var errNotPlaced = errors.New("the pod cannot be created yet")

// resolveEntrypoints looks up what a pod's spec leaves open: its kind of node, and then its images' entry points there.
func (m *Manager) resolveEntrypoints(ctx context.Context, launch store.Launch, built podspec.Built) error {
	if m.Images != nil {
		return m.ensureImages(ctx, launch, built)
	}
	pod := built.Pod
	if placer, ok := m.Runtime.(podruntime.Placer); ok {
		ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
		defer cancel()
		if err := placer.Place(ctx, pod); err != nil {
			return fmt.Errorf("%w: %w", errNotPlaced, err)
		}
	}
	if m.EntryPoints.NeedsRegistry(pod) {
		// A registry that hangs must not use up the workers of launches that need none.
		m.workers.release()
		defer m.workers.acquire()
	}
	return m.EntryPoints.Fill(ctx, pod)
}

func openRequest(launch store.Launch, pod *corev1.Pod) *collectorv1.OpenAttemptRequest {
	return &collectorv1.OpenAttemptRequest{
		AttemptId:         launch.AttemptID,
		RunUid:            launch.RunUID,
		PodName:           pod.Name,
		PodLabels:         pod.Labels,
		Token:             launch.Token,
		Tasks:             podspec.Tasks(launch.Order, pod),
		Lease:             launch.Order.GetLease(),
		HasPendingTimeout: launch.Order.GetHasPendingTimeout(),
		Traceparent:       launch.Order.GetTraceparent(),
	}
}

// planStaging adds the launch's artifacts to a pod and its tasks. If the pod is complete and may be shared, it also
// names its pool in the request.
func (m *Manager) planStaging(launch store.Launch, built podspec.Built, request *collectorv1.OpenAttemptRequest, complete bool) (*staging.Stage, error) {
	_, onHost := m.Runtime.(podruntime.Host)
	windows := placement.IsWindows(&built.Pod.Spec)
	if onHost {
		windows = runtime.GOOS == "windows"
	}
	if !complete || !sharing.Allows(launch.Order, &built.Pod.Spec) || m.exposesArtifact(launch.Order, built.Pod.Spec.Containers[0].WorkingDir) {
		return staging.Add(launch.Order, built.Pod, request.GetTasks(), windows)
	}
	task := request.GetTasks()[0]
	sharing.Strip(built.Pod, task)
	stage, err := staging.AddShared(launch.Order, built.Pod, task, windows)
	if err != nil {
		return nil, err
	}
	traits := sharing.Traits{Toolbox: stage != nil}
	if onHost {
		// On this machine a step has to itself only the paths that its pod was started with.
		traits.Paths = startup.DeclaredPaths(task)
	} else {
		task.KnownMounts = sharing.KnownMounts(built.Pod)
	}
	request.Stagger = durationpb.New(m.Timing.Stagger)
	request.Pool, err = sharing.Pool(built, traits)
	return stage, err
}

// exposesArtifact reports whether clearing a step's artifacts could remove the user's own files.
func (m *Manager) exposesArtifact(order *podmanagerv1.Launch, workingDir string) bool {
	host, isHost := m.Runtime.(podruntime.Host)
	return isHost && slices.ContainsFunc(slices.Concat(order.GetInputArtifacts(), order.GetOutputArtifacts()), func(declared *landfallv1.Artifact) bool {
		var artifact spec.Artifact
		return json.Unmarshal([]byte(declared.GetDefinition()), &artifact) != nil || host.Exposes(artifact.Path, workingDir)
	})
}
