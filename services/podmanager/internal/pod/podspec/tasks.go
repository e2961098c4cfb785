package podspec

import (
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// Tasks returns a task for each container of a built pod. Those that the launch does not name are sidecars.
func Tasks(launch *podmanagerv1.Launch, pod *corev1.Pod) []*executorv1.Task {
	tasks := make([]*executorv1.Task, len(pod.Spec.Containers))
	for i, container := range pod.Spec.Containers {
		task := &executorv1.Task{Container: container.Name, Role: executorv1.Role_ROLE_SIDECAR}
		if main := taskFor(launch, container.Name); main != nil {
			task = proto.CloneOf(main)
		}
		// Arguments must never be run without the entry point that they are for.
		if len(container.Command) > 0 {
			task.Command, task.Args = container.Command, container.Args
		}
		task.GracePeriod = durationpb.New(gracePeriod(pod))
		tasks[i] = task
	}
	return tasks
}

func taskFor(launch *podmanagerv1.Launch, container string) *executorv1.Task {
	for _, task := range launch.GetTasks() {
		if task.GetContainer() == container {
			return task
		}
	}
	return nil
}

func gracePeriod(pod *corev1.Pod) time.Duration {
	if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
		return time.Duration(min(max(*seconds, 0), maxGraceSeconds)) * time.Second
	}
	return corev1.DefaultTerminationGracePeriodSeconds * time.Second
}

// maxGraceSeconds keeps a grace period from overflowing a time.Duration.
const maxGraceSeconds = 365 * 24 * 60 * 60
