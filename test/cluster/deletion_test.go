package cluster_test

import (
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

const podDeleted = landfallv1.Cause_CAUSE_POD_DELETED

// deletions force-delete a pod. With the pod-manager down, no watch event tells of it.
var deletions = map[string]func(testing.TB, *harness.Landfall, string){
	"pod-manager up": forceDelete,
	"pod-manager down": func(t testing.TB, l *harness.Landfall, pod string) {
		l.Process("pod-manager").Kill(t)
		forceDelete(t, l, pod)
		l.Process("pod-manager").Start(t)
	},
}

// startBlocked returns a workflow and its pod, which cannot start until unblock is called.
func startBlocked(t *testing.T, l *harness.Landfall) (name, pod string) {
	name = l.Submit(t, failureFile(t, "pod-vanishes"))
	awaitReason(t, l, name, landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED, "arrives-late")
	return name, onlyPod(t, l, name)
}

func unblock(t *testing.T, l *harness.Landfall) {
	late := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "arrives-late"}, Data: map[string]string{"word": "hello"}}
	_, err := l.Core.ConfigMaps(l.Namespace).Create(t.Context(), late, metav1.CreateOptions{})
	harness.Check(t, err)
}

func awaitReplacement(t *testing.T, l *harness.Landfall, name string) {
	awaitStep(t, l, name, "a second attempt", func(step *landfallv1.Node) bool { return len(step.GetAttempts()) > 1 })
}

func TestPodThatVanishesBeforeItsCommandIsReplacedWithoutARetry(t *testing.T) {
	t.Parallel()
	for when, deletePod := range deletions {
		t.Run(when, func(t *testing.T) {
			l := start(t, harness.Setup{})
			name, pod := startBlocked(t, l)
			deletePod(t, l, pod)
			awaitReplacement(t, l, name)
			unblock(t, l)
			wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), neverRan(podDeleted), ranWell)
			wantLines(t, l.Logs(t, name), "hello")
		})
	}
}

func TestReplacementTakesASuffixWhileATerminatingPodHasItsName(t *testing.T) {
	l := start(t, harness.Setup{})
	name, pod := startBlocked(t, l)
	setFinalizers := func(list string) {
		patch := []byte(`{"metadata": {"finalizers": ` + list + `}}`)
		_, err := l.Core.Pods(l.Namespace).Patch(harness.Context(t), pod, types.MergePatchType, patch, metav1.PatchOptions{})
		harness.Check(t, err)
	}
	setFinalizers(`["landfall.io/test"]`)
	defer setFinalizers(`null`)
	forceDelete(t, l, pod)
	awaitReplacement(t, l, name)
	unblock(t, l)

	step := onlyStep(t, l.Wait(t, name, succeeded))
	wantAttempts(t, step, neverRan(podDeleted), ranWell)
	if second := step.GetAttempts()[1].GetPodName(); !strings.HasPrefix(second, pod+"-") {
		t.Errorf("the pod after %s is called %s", pod, second)
	}
}

func TestKilledStepIsRetriedAndItsWorkflowEnds(t *testing.T) {
	l := start(t, harness.Setup{})
	name := l.Submit(t, failureFile(t, "killed-then-retried"))
	l.AwaitLine(t, name, "working")
	forceDelete(t, l, onlyPod(t, l, name))
	wantRetried(t, l, name, ranUntil(podDeleted))
	wantLines(t, l.Logs(t, name), "working", "working")
}

// killedWithNoRetry is killed-then-retried.yaml without its retryStrategy.
func killedWithNoRetry(t testing.TB) string {
	manifest := regexp.MustCompile(`(?m)^ +retryStrategy:.*\n`).ReplaceAllString(failureFile(t, "killed-then-retried"), "")
	return strings.ReplaceAll(manifest, "{{retries}}", "0")
}

func TestKilledStepWithNoRetryStrategyNeverStartsAgain(t *testing.T) {
	l := start(t, harness.Setup{})
	name := l.Submit(t, killedWithNoRetry(t))
	l.AwaitLine(t, name, "working")
	forceDelete(t, l, onlyPod(t, l, name))
	wantEnding(t, l, name, errored, ranUntil(podDeleted), "pod deleted")
	wantLines(t, l.Logs(t, name), "working")
}

func TestRunningPodDeletedWhileThePodManagerIsDownEndsItsStep(t *testing.T) {
	l := start(t, harness.Setup{Config: "lease: 1h"})
	// A frozen executor cannot report the signal, so only the comparison can end this step.
	name := l.Submit(t, oneStep(signalsReachExecutor, script("echo working; gate 7000; kill -STOP $PPID; gate 7001; sleep 600")))
	l.AwaitLine(t, name, "working")
	pod := onlyPod(t, l, name)
	openGate(t, l, pod, 7000)
	openGate(t, l, pod, 7001)
	deletions["pod-manager down"](t, l, pod)
	wantEnding(t, l, name, errored, ranUntil(podDeleted), "pod deleted")
}

func TestEvictedStepFailsEvenIfItsCommandExitsWithZero(t *testing.T) {
	l := start(t, harness.Setup{})
	// The command holds on until the eviction is known, since the collector waits only 2 s for that.
	name := l.Submit(t, oneStep(`podSpecPatch: '{"terminationGracePeriodSeconds": 300}'`,
		script("trap 'gate 7000; exit 0' TERM; echo working; sleep 600 & wait")))
	l.AwaitLine(t, name, "working")
	pod := getPod(t, l, onlyPod(t, l, name))
	harness.Check(t, l.Core.Pods(l.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: l.Namespace}}))
	awaitReason(t, l, name, landfallv1.WaitReason_WAIT_REASON_STOPPING, "")
	openGate(t, l, pod.Name, 7000)
	wantEnding(t, l, name, failed, ranUntil(landfallv1.Cause_CAUSE_EVICTED), "evicted")
	if outputs := onlyStep(t, getRun(t, l, name)).GetOutputs(); outputs.ExitCode == nil || outputs.GetExitCode() != 0 {
		t.Errorf("want the exit code 0, got the outputs %v", outputs)
	}
}

func TestPodDeletedRightAfterItsReportKeepsItsOutputsAndNeverRunsAgain(t *testing.T) {
	l := start(t, harness.Setup{})
	name := l.Submit(t, oneStep("outputs: {parameters: [{name: word, valueFrom: {path: /tmp/word}}]}",
		script("echo working; gate 7000; echo kept >/tmp/word")))
	l.AwaitLine(t, name, "working")
	pod := onlyPod(t, l, name)
	// The pod goes before the orchestrator has heard of the report.
	l.Process("orchestrator").Kill(t)
	openGate(t, l, pod, 7000)
	awaitExit(t, l, pod)
	forceDelete(t, l, pod)
	l.Process("pod-manager").Restart(t)
	l.Process("collector").Restart(t)
	l.Process("orchestrator").Start(t)

	step := onlyStep(t, l.Wait(t, name, succeeded))
	wantAttempts(t, step, ranWell)
	wantParameter(t, step, "kept")
	wantLines(t, l.Logs(t, name), "working")
	awaitNoPods(t, l, name)
}

func wantParameter(t *testing.T, step *landfallv1.Node, want string) {
	t.Helper()
	if got := step.GetOutputs().GetParameters(); len(got) != 1 || got[0].GetValue() != want {
		t.Errorf("got the output parameters %v, want one of %q", got, want)
	}
}

func TestOrphanPodIsRemovedAndAnotherInstallationsPodIsNot(t *testing.T) {
	const database, attempt, run = "landfall.io/database", "landfall.io/attempt", "landfall.io/run"
	l := start(t, harness.Setup{})
	name, own := startBlocked(t, l)
	ours := getPod(t, l, own).Labels[database]
	deleted := l.Wait(t, l.Submit(t, oneStep(`suspend: {duration: "0"}`)), succeeded).Workflow
	createBarePod(t, l, "foreign", map[string]string{database: "another", attempt: "unknown", run: deleted.GetUid()})
	createBarePod(t, l, "unknown", map[string]string{database: ours, attempt: "unknown", run: "unknown"})
	// As if the pod-manager had been killed as it made the pod.
	createBarePod(t, l, "orphan", map[string]string{database: ours, attempt: "unrecorded", run: deleted.GetUid()})
	l.CLI(t, "delete", deleted.GetName())
	harness.Await(t, "the orphan to go", func() bool {
		_, err := l.Core.Pods(l.Namespace).Get(t.Context(), "orphan", metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	unblock(t, l)
	wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), ranWell)
	for _, name := range []string{"foreign", "unknown"} {
		if getPod(t, l, name).DeletionTimestamp != nil {
			t.Errorf("the %s pod was deleted", name)
		}
	}
}

func TestUnrelatedPodOfTheSameNameIsNeitherAdoptedNorDeleted(t *testing.T) {
	l := start(t, harness.Setup{})
	name, pod := startBlocked(t, l)
	l.Process("pod-manager").Kill(t)
	forceDelete(t, l, pod)
	createBarePod(t, l, pod, nil)
	l.Process("pod-manager").Start(t)
	awaitReplacement(t, l, name)
	unblock(t, l)

	wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), neverRan(podDeleted), ranWell)
	l.CLI(t, "delete", name)
	awaitNoPods(t, l, name)
	if unrelated := getPod(t, l, pod); unrelated.DeletionTimestamp != nil || len(unrelated.Labels) > 0 {
		t.Errorf("the unrelated pod was changed: %v", unrelated.ObjectMeta)
	}
}

func createBarePod(t *testing.T, l *harness.Landfall, name string, labels map[string]string) {
	_, err := l.Core.Pods(l.Namespace).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(0)),
			Containers:                    []corev1.Container{{Name: "main", Image: "alpine:3.23", Command: []string{"sleep", "600"}}},
		},
	}, metav1.CreateOptions{})
	harness.Check(t, err)
}
