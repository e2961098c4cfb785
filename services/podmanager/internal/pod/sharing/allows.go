package sharing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/pause"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
)

// Allows reports whether a launch asks to share its pod, and its step would work as it does in a pod of its own.
func Allows(launch *podmanagerv1.Launch, pod *corev1.PodSpec) bool {
	if !launch.GetReusePod() || len(launch.GetAction()) > 0 || len(pod.Containers) != 1 || len(pod.InitContainers) > 0 {
		return false
	}
	return !countsOnItsLifetime(pod) && !readsItsStep(pod) && !placement.IsHostProcess(pod) && !pause.Asked(pod.Containers[0]) &&
		!slices.ContainsFunc(launch.GetInputArtifacts(), func(input *landfallv1.Artifact) bool { return !mayWrite(pod, input) })
}

// countsOnItsLifetime knows what the kubelet does when a container starts or stops, or by its age.
func countsOnItsLifetime(pod *corev1.PodSpec) bool {
	main := pod.Containers[0]
	return pod.ActiveDeadlineSeconds != nil || main.Lifecycle != nil || main.Stdin ||
		cmp.Or(main.StartupProbe, main.LivenessProbe, main.ReadinessProbe) != nil
}

// readsItsStep knows where the kubelet would use what Strip takes away.
func readsItsStep(pod *corev1.PodSpec) bool {
	text, err := json.Marshal(pod) // Variables and three kinds of volume can all hold a fieldPath.
	return err != nil || bytes.Contains(text, []byte(`"fieldPath":"metadata.annotations`)) ||
		slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(m corev1.VolumeMount) bool { return m.SubPathExpr != "" })
}

// mayWrite reports whether, for all that the pod says, the step's own user can put an input in
// place. No mount can be added to a pod that runs already.
func mayWrite(pod *corev1.PodSpec, input *landfallv1.Artifact) bool {
	var artifact spec.Artifact
	if json.Unmarshal([]byte(input.GetDefinition()), &artifact) != nil {
		return false
	}
	if !strings.HasPrefix(artifact.Path, "/") {
		return placement.IsWindows(pod) // A mount would start at the root, and the executor in its own directory.
	}
	main := pod.Containers[0]
	if mount := innermost(main.VolumeMounts, artifact.Path); mount != nil {
		// A node's own files are left to the init container, which the process runtime keeps from overwriting any.
		return !mount.ReadOnly && !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.HostPath != nil })
	}
	own, all := cmp.Or(main.SecurityContext, &corev1.SecurityContext{}), cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{})
	isRoot := *cmp.Or(own.RunAsUser, all.RunAsUser, new(int64(0))) == 0 && !*cmp.Or(own.RunAsNonRoot, all.RunAsNonRoot, new(false))
	return !*cmp.Or(own.ReadOnlyRootFilesystem, new(false)) && (isRoot || within(artifact.Path, "/tmp"))
}

func innermost(mounts []corev1.VolumeMount, name string) (found *corev1.VolumeMount) {
	for i, mount := range mounts {
		if within(name, mount.MountPath) && (found == nil || within(mount.MountPath, found.MountPath)) {
			found = &mounts[i]
		}
	}
	return found
}

func within(name, dir string) bool {
	return strings.HasPrefix(path.Clean("/"+name)+"/", path.Clean("/"+dir)+"/")
}
