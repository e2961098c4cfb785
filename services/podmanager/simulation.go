package podmanager

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podstate"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
)

// SimulatedPod is a launch's pod as the service would build it, which no runtime starts.
type SimulatedPod struct {
	Pod *corev1.Pod
	// Tasks has one for each of the pod's containers, in their order.
	Tasks []*executorv1.Task
}

// SimulatePod builds a launch's pod. The service would end the attempt with an error's text, and CAUSE_INVALID_SPEC.
func SimulatePod(launch *podmanagerv1.Launch, namespace string, config Config) (SimulatedPod, error) {
	built, err := podspec.Build(launch, namespace, config.defaults())
	if err != nil {
		return SimulatedPod{}, err
	}
	p := SimulatedPod{built.Pod, podspec.Tasks(launch, built.Pod)}
	built.Action.Assign(p.Tasks)
	_, err = staging.Add(launch, p.Pod, p.Tasks, placement.IsWindows(&p.Pod.Spec))
	p.Pod.Spec.NodeName = "mock"
	return p, err
}

// Trouble is what a kubelet would show of a pod that has been struck by something other than its commands.
type Trouble struct {
	Cause landfallv1.Cause
	// Detail is Kubernetes' own words.
	Detail string
	// InitContainer and ExitCode are for CAUSE_INIT_CONTAINER.
	InitContainer string
	ExitCode      int32
}

// State is what the service would tell the collector of the pod in that trouble.
func (p SimulatedPod) State(trouble Trouble, now time.Time) *collectorv1.PodState {
	pod, first := *p.Pod, p.Pod.Spec.Containers[0]
	waitsFor := func(reason string) []corev1.ContainerStatus {
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: trouble.Detail}}
		return []corev1.ContainerStatus{{Name: first.Name, Image: first.Image, State: state}}
	}
	switch trouble.Cause {
	case landfallv1.Cause_CAUSE_POD_DELETED:
		return podstate.OfRemoved(&pod)
	case landfallv1.Cause_CAUSE_EVICTED:
		pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: trouble.Detail}
	case landfallv1.Cause_CAUSE_EXECUTOR_LOST:
		pod.Status.Phase = corev1.PodFailed
	case landfallv1.Cause_CAUSE_IMAGE:
		pod.Status.ContainerStatuses = waitsFor("ImagePullBackOff")
	case landfallv1.Cause_CAUSE_START_BLOCKED:
		pod.Status.ContainerStatuses = waitsFor("CreateContainerConfigError")
	case landfallv1.Cause_CAUSE_INIT_CONTAINER:
		state := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: trouble.ExitCode, Message: trouble.Detail}}
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: trouble.InitContainer, State: state}}
	default: // A runtime refuses the pod in its own words.
		return &collectorv1.PodState{Stage: collectorv1.PodStage_POD_STAGE_DEAD, Cause: trouble.Cause, Message: trouble.Detail}
	}
	return podstate.Of(&pod, nil, podstate.Dependencies{}, now)
}

// Transfer says how an executor would move an artifact that has its whole location.
func Transfer(artifact *landfallv1.Artifact) (*executorv1.Transfer, error) {
	return staging.Transfer(artifact)
}
