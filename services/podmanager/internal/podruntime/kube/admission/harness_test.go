package admission

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/inject"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func launchOf(t *testing.T, spec, init string) podruntime.Launch {
	return podruntime.Launch{
		Pod:   &corev1.Pod{Spec: parse[corev1.PodSpec](t, spec)},
		Init:  parse[corev1.Container](t, init),
		Tasks: []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN}},
	}
}

func stagedPod(t *testing.T, spec string) corev1.PodSpec {
	return manifest(podruntime.Launch{
		Pod:   parse[*corev1.Pod](t, "spec: "+spec),
		Tasks: []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN, Artifacts: &executorv1.Artifacts{}}},
		Stage: &staging.Stage{Container: "main", Toolbox: true, Mounts: []corev1.VolumeMount{{Name: "v", MountPath: "/s/0"}}, Targets: []string{"/s/0/$(A)"}},
	}).Spec
}

func manifest(launch podruntime.Launch) *corev1.Pod {
	pod := inject.Executor(launch, inject.Options{})
	SetDefaults(&pod.Spec, launch)
	return pod
}
