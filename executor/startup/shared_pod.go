package startup

import (
	"slices"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// EnvSharedPod, if it is set, says that the pod serves one attempt after another. EnvAttempt and
// EnvToken then stand for the pod, whichever attempts it is given.
const EnvSharedPod = "LANDFALL_SHARED_POD"

// DeclaredPaths lists, in order and once each, the paths of a task's inputs and outputs.
func DeclaredPaths(task *executorv1.Task) (paths []string) {
	for _, file := range task.GetOutputParameters() {
		paths = append(paths, file.GetPath())
	}
	for _, artifact := range slices.Concat(task.GetArtifacts().GetInputs(), task.GetArtifacts().GetOutputs()) {
		paths = append(paths, artifact.GetPath())
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
