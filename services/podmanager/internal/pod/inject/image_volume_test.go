package inject

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/staging"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func withImageVolume(t *testing.T, spec string, stage *staging.Stage) corev1.PodSpec {
	return Executor(podruntime.Launch{
		Init:  corev1.Container{Name: "init", ImagePullPolicy: corev1.PullNever},
		Tasks: []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN}},
		Pod:   &corev1.Pod{Spec: parse[corev1.PodSpec](t, spec)},
		Stage: stage,
	}, Options{Image: "executor:1", ImageVolume: true}).Spec
}

func TestImageVolumeTakesThePlaceOfTheInitContainer(t *testing.T) {
	want := parse[corev1.PodSpec](t, `
restartPolicy: Never
volumes:
  - {name: landfall, emptyDir: {}}
  - {name: landfall-executor, image: {reference: "executor:1", pullPolicy: Never}}
initContainers: [{name: own, terminationMessagePolicy: FallbackToLogsOnError}]
containers:
  - name: main
    command: [/var/run/landfall-image/landfall-executor, run]
    volumeMounts:
      - {name: landfall, mountPath: /var/run/landfall}
      - {name: landfall-executor, mountPath: /var/run/landfall-image, readOnly: true}
    env:
      - {name: LANDFALL_COLLECTOR}
      - {name: LANDFALL_COLLECTOR_CA}
      - {name: LANDFALL_ATTEMPT}
      - {name: LANDFALL_CONTAINER, value: main}
      - {name: LANDFALL_ATTEMPT_TOKEN}
      - {name: LANDFALL_SCRATCH, value: /var/run/landfall}`)
	if diff := cmp.Diff(want, withImageVolume(t, "{initContainers: [{name: own}], containers: [{name: main}]}", nil)); diff != "" {
		t.Error(diff)
	}
}

func TestInitContainerStaysOnWindowsAndWhereItStagesArtifacts(t *testing.T) {
	for what, pod := range map[string]corev1.PodSpec{
		"Windows":   withImageVolume(t, "{os: {name: windows}, containers: [{name: main}]}", nil),
		"artifacts": withImageVolume(t, "containers: [{name: main}]", &staging.Stage{Container: "main", Targets: []string{"/in"}}),
	} {
		if len(pod.InitContainers) != 1 || len(pod.Volumes) != 1 {
			t.Errorf("%s: the init containers are %v, and the volumes %v", what, pod.InitContainers, pod.Volumes)
		}
	}
}
