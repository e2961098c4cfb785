package kube

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/version"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// installer returns the init container that delivers the executor. Its resources and its security
// context are ours only if neither the config nor a patch has any.
func installer(pod *corev1.PodSpec, launch podruntime.Launch, options Options) corev1.Container {
	container, paths := *launch.Init.DeepCopy(), pathsFor(pod)
	forBuild := options.WindowsExecutorImages[placement.Label(pod, corev1.LabelWindowsBuild)]
	container.Image = cmp.Or(container.Image, forBuild, options.ExecutorImage, defaultImage())
	container.Command = []string{paths.imageExecutor, startup.InstallCommand, paths.shared}
	container.Args = nil
	container.VolumeMounts = append(container.VolumeMounts, paths.sharedMount())
	if isUnsized(launch.Init) {
		container.Resources = installerResources(pod, launch, nil)
	}
	container.SecurityContext = installerSecurity(pod, launch, ids{})
	return container
}

// defaultImage has this build's version as its tag, in which "+" is not allowed.
func defaultImage() string {
	return "landfall/executor:" + strings.ReplaceAll(version.String(), "+", "-")
}

// installerOf returns nil for a pod that mounts the executor's image.
func installerOf(pod *corev1.PodSpec, launch podruntime.Launch) *corev1.Container {
	if i := slices.IndexFunc(pod.InitContainers, func(c corev1.Container) bool { return c.Name == launch.Init.Name }); i >= 0 {
		return &pod.InitContainers[i]
	}
	return nil
}

// mainContainer finds the step's own container in the launch's pod, or in one that was made from it.
func mainContainer(pod *corev1.PodSpec, launch podruntime.Launch) corev1.Container {
	name := defaultContainer(launch.Tasks)
	return pod.Containers[max(0, slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }))]
}
