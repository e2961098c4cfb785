package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	kitVolume = "landfall-kit"
	kitDir    = startup.SharedDir + "-kit"
)

// addStage has the pod's first container, which delivers the executor, stage artifacts as well.
func addStage(pod *corev1.PodSpec, launch podruntime.Launch) {
	stage, stager := launch.Stage, &pod.InitContainers[0]
	if stage == nil {
		return
	}
	mounts, kit := slices.Clone(stage.Mounts), ""
	if stage.Kit {
		mounts, kit = append(mounts, corev1.VolumeMount{Name: kitVolume, MountPath: kitDir}), kitPath(pod)
		shareKit(pod, launch.Tasks)
	}
	for _, m := range mounts {
		m.MountPath = mountPath(pod, m.MountPath)
		stager.VolumeMounts = append(stager.VolumeMounts, m)
	}
	for _, path := range slices.Concat([]string{kit, stage.Secrets}, stage.Targets) {
		stager.Command = append(stager.Command, strings.ReplaceAll(seenPath(pod, path), "$", "$$"))
	}
	if slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return m.SubPathExpr != "" }) {
		main := mainContainer(&launch.Pod.Spec, launch)
		stager.Env, stager.EnvFrom = append(stager.Env, main.Env...), append(stager.EnvFrom, main.EnvFrom...)
	}
	stager.Env = append(stager.Env, executorEnv(launch, stage.Container)...)
}

func shareKit(pod *corev1.PodSpec, tasks []*executorv1.Task) {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: kitVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	for i, task := range tasks {
		if c := &pod.Containers[i]; task.GetArtifacts() != nil {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: kitVolume, MountPath: mountPath(pod, kitDir), ReadOnly: true})
			c.Env = append(c.Env, corev1.EnvVar{Name: startup.EnvToolsDir, Value: seenPath(pod, kitPath(pod))})
		}
	}
}

// kitPath is below the top of its volume on Windows, for the reason that handoff.WindowsSharedMount gives.
func kitPath(pod *corev1.PodSpec) string {
	if placement.IsWindows(pod) {
		return kitDir + "/" + startup.WindowsFilesName
	}
	return kitDir
}

func mountPath(pod *corev1.PodSpec, path string) string {
	if placement.IsWindows(pod) {
		return startup.WindowsPath(path)
	}
	return path
}

// seenPath is where a process finds what is mounted at path.
func seenPath(pod *corev1.PodSpec, path string) string {
	if path != "" && placement.IsHostProcess(pod) {
		return inSandbox(mountPath(pod, path))
	}
	return mountPath(pod, path)
}
