package kube

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestManifestPutsTheExecutorInThePod(t *testing.T) {
	pod := manifest(podruntime.Launch{
		AttemptID: "a1", Token: "secret", CollectorAddress: "host:1",
		Init:  corev1.Container{Name: "init", Args: []string{"for argo"}},
		Tasks: []*executorv1.Task{{Container: "main", Role: executorv1.Role_ROLE_MAIN}},
		Pod: parse[*corev1.Pod](t, `
metadata: {labels: {team: x, landfall.io/attempt: other}}
spec:
  restartPolicy: Always
  initContainers: [{name: own, command: [prepare]}]
  containers: [{name: main, command: [work], args: [hard]}]`),
	}, Options{InstallationID: "db"})

	want := parse[*corev1.Pod](t, `
metadata:
  labels:
    team: x
    landfall.io/attempt: a1
    landfall.io/database: db
    workflows.argoproj.io/completed: "false"
    workflows.argoproj.io/controller-instanceid: landfall
  annotations: {kubectl.kubernetes.io/default-container: main}
spec:
  restartPolicy: Never
  volumes: [{name: landfall, emptyDir: {}}]
  initContainers:
    - name: init
      image: landfall/executor:dev
      command: [/landfall-executor, install, /var/run/landfall]
      volumeMounts: [{name: landfall, mountPath: /var/run/landfall}]
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
    - {name: own, command: [prepare], terminationMessagePolicy: FallbackToLogsOnError}
  containers:
    - name: main
      command: [/var/run/landfall/landfall-executor, run]
      volumeMounts: [{name: landfall, mountPath: /var/run/landfall}]
      env:
        - {name: LANDFALL_COLLECTOR, value: "host:1"}
        - {name: LANDFALL_COLLECTOR_CA}
        - {name: LANDFALL_ATTEMPT, value: a1}
        - {name: LANDFALL_CONTAINER, value: main}
        - {name: LANDFALL_ATTEMPT_TOKEN, value: secret}`)
	if diff := cmp.Diff(want, pod); diff != "" {
		t.Error(diff)
	}
}

func TestPodOfAnActionPassesQuotasAndPodSecurity(t *testing.T) {
	launch := launchOf(t, "containers: [{name: main}]", "name: init")
	launch.Tasks[0].Action = true
	pod := manifest(launch, Options{}).Spec
	for _, container := range []corev1.Container{pod.InitContainers[0], pod.Containers[0]} {
		if container.Resources.Limits.Cpu().IsZero() || container.SecurityContext.SeccompProfile == nil {
			t.Errorf("got %v", container)
		}
	}
}
