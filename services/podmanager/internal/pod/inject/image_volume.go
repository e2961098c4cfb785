package inject

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const (
	imageVolume = "landfall-executor"
	imageDir    = startup.SharedDir + "-image"
)

// mountExecutor removes the installer of a Linux pod, which has only the executor to
// deliver: the containers mount its image instead.
func mountExecutor(pod *corev1.PodSpec) {
	installer := pod.InitContainers[0]
	pod.InitContainers = slices.Delete(pod.InitContainers, 0, 1)
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: imageVolume, VolumeSource: corev1.VolumeSource{
		Image: &corev1.ImageVolumeSource{Reference: installer.Image, PullPolicy: installer.ImagePullPolicy},
	}})
	for i := range pod.Containers {
		c := &pod.Containers[i]
		c.Command = []string{imageDir + startup.ImageExecutor, startup.RunCommand}
		// containerd refuses an image's mount that is not read-only.
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: imageVolume, MountPath: imageDir, ReadOnly: true})
		// Nothing makes a directory in the shared volume any more, and any user may write to its root.
		c.Env = append(c.Env, corev1.EnvVar{Name: startup.EnvScratch, Value: startup.SharedDir})
	}
}
