package inject

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func stagedPod(t *testing.T, spec string) corev1.PodSpec {
	return Executor(podruntime.Launch{
		Pod:   parse[*corev1.Pod](t, "spec: "+spec),
		Tasks: []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN, Artifacts: &executorv1.Artifacts{}}},
		Stage: &staging.Stage{Container: "main", Toolbox: true, Mounts: []corev1.VolumeMount{{Name: "v", MountPath: "/s/0"}}, Targets: []string{"/s/0/$(A)"}},
	}, Options{}).Spec
}

func TestStagingHasTheSystemsPathsAndToolsThatCommandsCannotChange(t *testing.T) {
	const sandbox = "%CONTAINER_SANDBOX_MOUNT_POINT%"
	for fields, want := range map[string][]string{
		"":                    {"/var/run/landfall-kit", "", "/s/0/$$(A)"},
		"os: {name: windows}": {`C:\var\run\landfall-kit\files`, "", `C:\s\0\$$(A)`},
		"securityContext: {windowsOptions: {hostProcess: true}}": {sandbox + `\var\run\landfall-kit\files`, "", sandbox + `\s\0\$$(A)`},
	} {
		pod := stagedPod(t, "{containers: [{name: main}], "+fields+"}")
		if diff := cmp.Diff(want, pod.InitContainers[0].Command[3:]); diff != "" {
			t.Errorf("%s: %s", fields, diff)
		}
		main := pod.Containers[0]
		if !slices.ContainsFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == toolsVolume && m.ReadOnly }) ||
			!slices.Contains(main.Env, corev1.EnvVar{Name: "LANDFALL_KIT", Value: want[0]}) {
			t.Errorf("%s: the main container is %v", fields, main)
		}
	}
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
