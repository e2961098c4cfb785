package launches

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/sharing"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// postponedError is how long a launch waits for an earlier pod to take its attempt, before it makes its own.
type postponedError time.Duration

func (e postponedError) Error() string { return "the pod is put off for " + time.Duration(e).String() }

// stage fits a pod and its request for their artifacts, and for a pool if they may join one. That takes
// a pod that is complete.
func (m *Manager) stage(launch store.Launch, built podspec.Built, request *collectorv1.OpenAttemptRequest, complete bool) (*staging.Stage, error) {
	windows := m.runsOnWindows(built.Pod)
	if !complete || !sharing.Allows(launch.Order, &built.Pod.Spec) || m.exposesOutput(launch.Order, built.Pod.Spec.Containers[0].WorkingDir) {
		return staging.Add(launch.Order, built.Pod, request.GetTasks(), windows)
	}
	task := request.GetTasks()[0]
	sharing.Strip(built.Pod, task)
	stage, err := staging.AddShared(launch.Order, built.Pod, task, windows)
	if err != nil {
		return nil, err
	}
	likeness := sharing.Likeness{Toolbox: stage != nil}
	if _, hasNodes := m.Runtime.(podruntime.Placer); hasNodes {
		task.KnownMounts = sharing.KnownMounts(built.Pod)
	} else {
		// On this machine a step has to itself only the paths that its pod was started with.
		likeness.Paths = startup.DeclaredPaths(task)
	}
	request.Stagger = durationpb.New(m.Timing.Stagger)
	request.Pool, err = sharing.Pool(built, likeness)
	return stage, err
}

// exposesOutput reports whether clearing a step's outputs could remove the user's own files.
func (m *Manager) exposesOutput(order *podmanagerv1.Launch, workingDir string) bool {
	host, isHost := m.Runtime.(podruntime.Host)
	return isHost && slices.ContainsFunc(order.GetOutputArtifacts(), func(output *landfallv1.Artifact) bool {
		var artifact spec.Artifact
		return json.Unmarshal([]byte(output.GetDefinition()), &artifact) != nil || host.Exposes(artifact.Path, workingDir)
	})
}

// stepShared never releases the pod, which follow leaves to a later step.
func (m *Manager) stepShared(ctx context.Context, launch store.Launch) (again time.Duration, err error) {
	if launch.Order != nil {
		if err := m.launchInSpan(ctx, launch); err != nil {
			return 0, err
		}
	}
	return m.follow(ctx, launch)
}

// follow leaves a pod alone for as long as the collector needs it, whatever has become of the attempt
// for which it was made. Then it goes the way of its last attempt.
func (m *Manager) follow(ctx context.Context, launch store.Launch) (again time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pod, err := m.Collector.CheckPod(ctx, &collectorv1.CheckPodRequest{AttemptId: launch.AttemptID})
	switch {
	case err != nil:
		return 0, fmt.Errorf("ask whether the pod is still needed: %w", err)
	case pod.GetNeeded() && pod.GetStarted() && launch.UID == "":
		return m.Timing.Follow, m.reunite(ctx, launch)
	case pod.GetNeeded():
		return m.Timing.Follow, nil
	}
	if err := m.Store.Unshare(ctx, launch, pod.GetLastAttemptId(), time.Now()); err != nil {
		return 0, err
	}
	if launch.UID != "" {
		m.attempts.Wake(launch.AttemptID)
	}
	return 0, nil
}

// inherit returns a launch with the release of the last attempt in its pod, since its own may run on
// for hours in another. If that release has yet to come, the launch is not ready, and will be woken by it.
func (m *Manager) inherit(ctx context.Context, launch store.Launch) (_ store.Launch, ready bool, err error) {
	switch {
	case launch.Unused: // It has nothing to show.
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
