package inject

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	toolsVolume = "landfall-kit"
	toolsDir    = startup.SharedDir + "-kit"
)

// addStage has the installer stage artifacts as well.
func addStage(pod *corev1.PodSpec, launch podruntime.Launch) {
	stage, installer := launch.Stage, &pod.InitContainers[0]
	mounts, tools := slices.Clone(stage.Mounts), ""
	if stage.Toolbox {
		mounts, tools = append(mounts, corev1.VolumeMount{Name: toolsVolume, MountPath: toolsDir}), toolsPath(pod)
		shareTools(pod, launch.Tasks)
	}
	for _, m := range mounts {
		m.MountPath = mountPath(pod, m.MountPath)
		installer.VolumeMounts = append(installer.VolumeMounts, m)
	}
	for _, path := range slices.Concat([]string{tools, stage.Secrets}, stage.Targets) {
		installer.Command = append(installer.Command, strings.ReplaceAll(seenPath(pod, path), "$", "$$"))
	}
	if slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return m.SubPathExpr != "" }) {
		main := launch.MainIn(&launch.Pod.Spec)
		installer.Env, installer.EnvFrom = append(installer.Env, main.Env...), append(installer.EnvFrom, main.EnvFrom...)
	}
	installer.Env = append(installer.Env, launch.ExecutorEnv(stage.Container)...)
}

func shareTools(pod *corev1.PodSpec, tasks []*executorv1.Task) {
	pod.Volumes = append(pod.Volumes, emptyDir(toolsVolume))
	for i, task := range tasks {
		if c := &pod.Containers[i]; task.GetArtifacts() != nil {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: toolsVolume, MountPath: mountPath(pod, toolsDir), ReadOnly: true})
			c.Env = append(c.Env, corev1.EnvVar{Name: startup.EnvToolsDir, Value: seenPath(pod, toolsPath(pod))})
		}
	}
}

// toolsPath is below the top of its volume on Windows, for the reason that startup.WindowsSharedMount gives.
func toolsPath(pod *corev1.PodSpec) string {
	if placement.IsWindows(pod) {
		return toolsDir + "/" + startup.WindowsFilesName
	}
	return toolsDir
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
