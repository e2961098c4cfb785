// Package inject puts the executor into a launch's pod, for any runtime that runs containers. It does no I/O.
//
// An init container, the installer, copies the executor from its image into a volume that all containers
// share, and stages the input artifacts. The executor is then the entry point of each container.
package inject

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

// Options say where the executor comes from.
type Options struct {
	// Image, if set, takes the place of this build's.
	Image string
	// WindowsImages override that for pods that select one of these Windows builds.
	WindowsImages map[string]string
	// ImageVolume has Linux pods mount the image, where that spares them the installer.
	ImageVolume bool
}

// Executor returns a copy of the launch's pod with the executor in it.
func Executor(launch podruntime.Launch, options Options) *corev1.Pod {
	whole := launch.Pod.DeepCopy()
	pod, paths := &whole.Spec, pathsFor(&whole.Spec)
	pod.RestartPolicy = corev1.RestartPolicyNever
	pod.Volumes = append(pod.Volumes, emptyDir(sharedVolume))
	installer := newInstaller(launch, options, paths)
	pod.InitContainers = slices.Insert(pod.InitContainers, 0, installer)
	if action := launch.ActionIn(pod); action != nil { // The toolbox is in the installer's image.
		action.Image, action.ImagePullPolicy = installer.Image, installer.ImagePullPolicy
		action.Env = append(action.Env, corev1.EnvVar{Name: startup.EnvToolbox, Value: paths.imageToolbox})
	}
	for i := range pod.InitContainers {
		// They run under no executor, so this is how the end of their output reaches the user.
		policy := &pod.InitContainers[i].TerminationMessagePolicy
		*policy = cmp.Or(*policy, corev1.TerminationMessageFallbackToLogsOnError)
	}
	for i := range pod.Containers {
		wrap(&pod.Containers[i], launch, paths)
	}
	if launch.Stage != nil {
		addStage(pod, launch)
	} else if options.ImageVolume && !placement.IsWindows(pod) {
		mountExecutor(pod)
	}
	return whole
}

func newInstaller(launch podruntime.Launch, options Options, paths paths) corev1.Container {
	container := *launch.Init.DeepCopy()
	forBuild := options.WindowsImages[placement.Label(&launch.Pod.Spec, corev1.LabelWindowsBuild)]
	ofThisBuild := "landfall/executor:" + strings.ReplaceAll(version.String(), "+", "-") // A tag may not have a "+".
	container.Image = cmp.Or(container.Image, forBuild, options.Image, ofThisBuild)
	container.Command, container.Args = []string{paths.imageExecutor, startup.InstallCommand, paths.shared}, nil
	container.VolumeMounts = append(container.VolumeMounts, paths.sharedMount())
	return container
}

// wrap makes the executor the container's entry point. The command reaches it in its task.
func wrap(container *corev1.Container, launch podruntime.Launch, paths paths) {
	container.Command, container.Args = []string{paths.sharedExecutor, startup.RunCommand}, nil
	container.VolumeMounts = append(container.VolumeMounts, paths.sharedMount())
	container.Env = append(container.Env, launch.ExecutorEnv(container.Name)...)
	if launch.Shared {
		container.Env = append(container.Env, corev1.EnvVar{Name: startup.EnvSharedPod, Value: "true"})
	}
	if paths.scratch != "" {
		container.Env = append(container.Env, corev1.EnvVar{Name: startup.EnvScratch, Value: paths.scratch})
	}
}

func emptyDir(name string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
}
