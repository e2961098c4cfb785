// Package sharing decides whether a pod may serve other attempts than its own, and takes out of it
// what differs between them. It does no I/O.
package sharing

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

// Strip moves what is the step's own from a pod that Allows it into its task.
func Strip(pod *corev1.Pod, task *executorv1.Task) {
	delete(pod.Annotations, spec.AnnotationNodeName)
	delete(pod.Annotations, spec.AnnotationNodeID)
	main := &pod.Spec.Containers[0]
	for i, variable := range main.Env {
		replaced := slices.ContainsFunc(main.Env[i:], func(v corev1.EnvVar) bool { return v.Name == variable.Name && !isPlain(v) })
		if !replaced {
			task.Env = append(task.Env, &executorv1.Variable{Name: variable.Name, Value: variable.Value})
		}
	}
	main.Env = slices.DeleteFunc(main.Env, isPlain)
	for _, mount := range main.VolumeMounts {
		if !endsWithPod(&pod.Spec, mount.Name) {
			task.LastingPaths = append(task.LastingPaths, mount.MountPath)
		}
	}
}

// KnownMounts is a task's field of that name.
func KnownMounts(pod *corev1.Pod) []string {
	mounts := []string{"/"}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		mounts = append(mounts, mount.MountPath)
	}
	return mounts
}

func isPlain(variable corev1.EnvVar) bool { return variable.ValueFrom == nil }

func endsWithPod(pod *corev1.PodSpec, volume string) bool {
	return slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
		return v.Name == volume && (v.EmptyDir != nil || v.Ephemeral != nil || v.VolumeSource == corev1.VolumeSource{})
	})
}

// Traits are all that two stripped pods must have in common, beside the pods themselves.
type Traits struct {
	// Toolbox says that the pod has the toolbox.
	Toolbox bool `json:"Kit"` // The pools of running pods were named with this key.
	// Paths are the declared ones, for a runtime that builds them into the pod.
	Paths []string
}

// Pool names the pods that are interchangeable with a stripped one.
func Pool(built podspec.Built, traits Traits) (string, error) {
	pod := built.Pod.DeepCopy()
	pod.Name, pod.Spec.Containers[0].Command, pod.Spec.Containers[0].Args = "", nil, nil
	delete(pod.Annotations, spec.AnnotationReusePods)
	delete(pod.Annotations, spec.AnnotationLease)
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(struct {
		Pod  *corev1.Pod
		Init corev1.Container
		Traits
	}{pod, built.Init, traits})
	return hex.EncodeToString(hash.Sum(nil)), err
}
