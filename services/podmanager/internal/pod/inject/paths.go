package inject

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
)

const sharedVolume = "landfall"

// paths say where a pod's containers find Landfall's files.
type paths struct {
	// mount is where the shared volume is mounted, and shared is where a process then finds the files in it.
	mount, shared                 string
	imageExecutor, sharedExecutor string
	imageToolbox                  string
	// scratch is empty where the executor's default is right.
	scratch string
}

func pathsFor(pod *corev1.PodSpec) paths {
	switch {
	case !placement.IsWindows(pod):
		return paths{startup.SharedDir, startup.SharedDir, startup.ImageExecutor, startup.SharedExecutor, startup.ImageToolbox, ""}
	case placement.IsHostProcess(pod):
		return paths{
			startup.WindowsSharedMount, inSandbox(startup.WindowsSharedDir),
			inSandbox(startup.WindowsImageExecutor), inSandbox(startup.WindowsSharedExecutor),
			inSandbox(startup.WindowsImageToolbox), inSandbox(startup.WindowsScratchDir),
		}
	}
	return paths{
		startup.WindowsSharedMount, startup.WindowsSharedDir,
		startup.WindowsImageExecutor, startup.WindowsSharedExecutor, startup.WindowsImageToolbox, "",
	}
}

// inSandbox is a path of a host process container, whose C: is the host's. Its image and its mounts
// are in a directory whose name the runtime puts in place of this variable, in commands and in the environment.
func inSandbox(path string) string {
	return "%" + startup.EnvSandbox + "%" + strings.TrimPrefix(path, "C:")
}

func (p paths) sharedMount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: sharedVolume, MountPath: p.mount}
}
