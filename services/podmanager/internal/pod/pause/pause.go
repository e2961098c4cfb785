// Package pause readies a pod for ARGO_DEBUG_PAUSE_BEFORE and ARGO_DEBUG_PAUSE_AFTER, in any runtime that
// runs containers. It does no I/O.
package pause

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
)

const volume = "landfall-pause"

// Asked reports whether a container's spec may pause it.
func Asked(c corev1.Container) bool {
	return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool {
		return (v.Name == startup.EnvPauseBefore || v.Name == startup.EnvPauseAfter) && v.Value != "false" && (v.Value != "" || v.ValueFrom != nil)
	})
}

// AddVolume gives all the containers of a pod that may pause one directory for the marker files, which any
// user may write to under a read-only root. It reports whether the pod is such a one.
func AddVolume(pod *corev1.PodSpec) bool {
	if !slices.ContainsFunc(pod.Containers, Asked) {
		return false
	}
	mount := corev1.VolumeMount{Name: volume, MountPath: startup.ArgoDir}
	if placement.IsWindows(pod) {
		mount.MountPath = startup.WindowsPath(mount.MountPath)
	}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	for i := range pod.Containers {
		c := &pod.Containers[i]
		if !slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return path.Clean(m.MountPath) == mount.MountPath }) {
			c.VolumeMounts = append(c.VolumeMounts, mount)
		}
	}
	return true
}
