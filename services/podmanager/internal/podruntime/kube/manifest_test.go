package kube

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

func TestCreationIsBlockedOnlyIfTheServerAnswersAndIsNotBusy(t *testing.T) {
	absent, away := apierrors.NewNotFound(corev1.Resource("pods"), "p"), errors.New("connection refused")
	fault := apierrors.NewInternalError(errors.New(`failed calling webhook "w"`))
	for _, c := range []struct {
		createErr, getErr error
		blocked           bool
	}{
		{fault, absent, true},
		{apierrors.NewTimeoutError("request did not complete within requested timeout", 0), absent, true},
		{apierrors.NewForbidden(corev1.Resource("pods"), "p", errors.New("status unknown for quota: q")), absent, true},
		{apierrors.NewForbidden(corev1.Resource("pods"), "p", errors.New("exceeded quota: q")), absent, false},
		{apierrors.NewTooManyRequests("try again later", 1), absent, false},
		{apierrors.NewConflict(corev1.Resource("resourcequotas"), "q", errors.New("modified")), absent, false},
		{apierrors.NewBadRequest("denied"), absent, false},
		{fault, away, false},
	} {
		if got := errors.As(classifyCreation("it cannot be made", c.createErr, c.getErr), new(podruntime.BlockedError)); got != c.blocked {
			t.Errorf("%v, then %v: blocked = %t", c.createErr, c.getErr, got)
		}
	}
}

func TestOnlyPermanentDenialsAreRefusals(t *testing.T) {
	failure := func(code int32, message string) error {
		return fmt.Errorf("wrapped: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}})
	}
	firm := []error{
		failure(400, `admission webhook "w" denied the request`),
		failure(403, "violates PodSecurity"),
		failure(403, "failed quota: q: must specify limits.cpu"),
		failure(403, `serviceaccount "typo" not found`),
		failure(404, `namespaces "n" not found`),
		failure(413, "too large"),
		failure(422, "is invalid"),
	}
	passing := []error{
		errors.New("connection refused"),
		failure(401, "Unauthorized"),
		failure(403, "exceeded quota: q"),
		failure(403, `serviceaccount "default" not found`),
		failure(409, "cannot be fulfilled on resourcequotas"),
		failure(429, "too many requests"),
		failure(500, "failed calling webhook"),
	}
	for _, err := range slices.Concat(firm, passing) {
		if _, refused := errors.AsType[*podruntime.Refusal](classify("it cannot be done", err)); refused != slices.Contains(firm, err) {
			t.Errorf("%v: refused = %t", err, refused)
		}
	}
}
