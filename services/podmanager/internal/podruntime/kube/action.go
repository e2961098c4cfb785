package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// actionContainer returns the container that runs the toolbox, or nil.
func actionContainer(pod *corev1.PodSpec, tasks []*executorv1.Task) *corev1.Container {
	if i := slices.IndexFunc(tasks, (*executorv1.Task).GetAction); i >= 0 {
		return &pod.Containers[i]
	}
	return nil
}

// equipAction runs the toolbox from the installer's image, and as the installer's user unless
// the config or a patch says otherwise.
func equipAction(pod *corev1.PodSpec, tasks []*executorv1.Task) {
	main, installer := actionContainer(pod, tasks), &pod.InitContainers[0]
	if main == nil {
		return
	}
	main.Image, main.ImagePullPolicy = installer.Image, installer.ImagePullPolicy
	main.Env = append(main.Env, corev1.EnvVar{Name: startup.EnvToolbox, Value: pathsFor(pod).imageToolbox})
	if main.SecurityContext == nil {
		main.SecurityContext = installer.SecurityContext.DeepCopy()
	}
}

// sizeAction satisfies quotas unless the config or a patch has resources. The installer's follow from these.
func sizeAction(pod *corev1.PodSpec, tasks []*executorv1.Task) {
	if main := actionContainer(pod, tasks); main != nil && pod.Resources == nil && isUnsized(*main) {
		main.Resources = actionResources(nil)
	}
}
