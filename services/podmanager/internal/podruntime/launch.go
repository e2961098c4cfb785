package podruntime

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
)

// Launch is all that a runtime needs to start an attempt.
type Launch struct {
	AttemptID string
	RunUID    string
	// NeedsOwner says that the step makes objects, and needs an owner for them that stands for its run.
	NeedsOwner bool
	// Shared says that the pod serves one attempt after another.
	Shared bool
	// Token and CollectorAddress are what the executors claim the attempt with.
	Token            string
	CollectorAddress string
	// CollectorReplica is the IP:PORT of one collector, behind whatever CollectorAddress names. It may be empty.
	CollectorReplica string
	// CollectorCA is the value of startup.EnvCollectorCA.
	CollectorCA string
	// Pod is patched, and has nothing of the executor in it. Every container has a command.
	Pod *corev1.Pod
	// Init holds the settings that the config and the patches give to Landfall's own init container.
	Init corev1.Container
	// Tasks has one task for each of Pod.Spec.Containers, in the same order.
	Tasks []*executorv1.Task
	// Stage is what that init container has to do for artifacts, or nil. Its volumes are in Pod.
	Stage *staging.Stage
}

// ExecutorEnv is what a container's executor needs to claim the attempt.
func (l Launch) ExecutorEnv(container string) []corev1.EnvVar {
	return []corev1.EnvVar{
		{Name: startup.EnvCollector, Value: l.CollectorAddress},
		{Name: startup.EnvCollectorCA, Value: l.CollectorCA},
		{Name: startup.EnvAttempt, Value: l.AttemptID},
		{Name: startup.EnvContainer, Value: container},
		{Name: startup.EnvToken, Value: l.Token},
	}
}

// MainIn finds the step's own container in l.Pod, or in a pod that was made from it. That is "main", or else the last that is no sidecar.
func (l Launch) MainIn(pod *corev1.PodSpec) *corev1.Container {
	var name string
	for _, task := range l.Tasks {
		if task.GetRole() != executorv1.Role_ROLE_SIDECAR && name != spec.MainContainer {
			name = task.GetContainer()
		}
	}
	return &pod.Containers[max(0, slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }))]
}

// ActionIn likewise finds the container that runs the toolbox, or returns nil.
func (l Launch) ActionIn(pod *corev1.PodSpec) *corev1.Container {
	if i := slices.IndexFunc(l.Tasks, (*executorv1.Task).GetAction); i >= 0 {
		return &pod.Containers[i]
	}
	return nil
}
