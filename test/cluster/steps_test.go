package cluster_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// gate defines `gate PORT`, which holds a script until the test calls openGate.
const gate = `gate() { nc -l -p $1 -e sh -c 'while read l && [ ${#l} -gt 1 ]; do :; done; printf "HTTP/1.0 204 OK\r\n\r\n"'; }; `

// script is a template's `script` field, on one line, with any further fields of the container.
func script(source string, fields ...string) string {
	return fmt.Sprintf(`script: {image: "alpine:3.23", command: [sh], source: %q, %s}`, gate+source, strings.Join(fields, ", "))
}

// oneStep is a workflow whose only template has the given fields.
func oneStep(fields ...string) string {
	return header + "\n  templates:\n    - name: main\n      " + strings.Join(fields, "\n      ")
}

func failureFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../failures/" + name + ".yaml")
	harness.Check(t, err)
	return string(text)
}

func openGate(t testing.TB, l *harness.Landfall, pod string, port int) {
	t.Helper()
	harness.Await(t, fmt.Sprintf("pod %s to reach gate %d", pod, port), func() bool {
		_, err := l.Core.Pods(l.Namespace).ProxyGet("http", pod, strconv.Itoa(port), "/", nil).DoRaw(t.Context())
		return err == nil
	})
}

// onlyPod waits for a workflow's first pod, and returns its name.
func onlyPod(t testing.TB, l *harness.Landfall, workflow string) string {
	t.Helper()
	var pods []corev1.Pod
	harness.Await(t, "a pod", func() bool { pods = l.Pods(t, workflow); return len(pods) > 0 })
	if len(pods) != 1 {
		t.Fatalf("got %d pods, want one", len(pods))
	}
	return pods[0].Name
}

func getPod(t testing.TB, l *harness.Landfall, name string) *corev1.Pod {
	t.Helper()
	pod, err := l.Core.Pods(l.Namespace).Get(t.Context(), name, metav1.GetOptions{})
	harness.Check(t, err)
	return pod
}

func forceDelete(t testing.TB, l *harness.Landfall, pod string) {
	t.Helper()
	harness.Check(t, l.Core.Pods(l.Namespace).Delete(t.Context(), pod, *metav1.NewDeleteOptions(0)))
}

func awaitNoPods(t testing.TB, l *harness.Landfall, workflow string) {
	t.Helper()
	harness.Await(t, "the pods to go", func() bool { return len(l.Pods(t, workflow)) == 0 })
}

// awaitExit returns once the pod's only container has ended.
func awaitExit(t testing.TB, l *harness.Landfall, pod string) {
	t.Helper()
	harness.Await(t, "the container to end", func() bool {
		statuses := getPod(t, l, pod).Status.ContainerStatuses
		return len(statuses) > 0 && statuses[0].State.Terminated != nil
	})
}

func getRun(t testing.TB, l *harness.Landfall, workflow string) *client.Run {
	t.Helper()
	run, err := l.Client.Get(harness.Context(t), l.Namespace, workflow)
	harness.Check(t, err)
	return run
}

// steps are a run's Pod nodes, oldest first.
func steps(run *client.Run) []*landfallv1.Node {
	return slices.DeleteFunc(run.Nodes.InOrder(), func(n *landfallv1.Node) bool { return n.GetType() != landfallv1.NodeType_NODE_TYPE_POD })
}

func onlyStep(t testing.TB, run *client.Run) *landfallv1.Node {
	t.Helper()
	all := steps(run)
	if len(all) != 1 {
		t.Fatalf("want one step, got %v", all)
	}
	return all[0]
}

// awaitStep returns once the first step meets the condition, and ends the test if the workflow ends first.
func awaitStep(t testing.TB, l *harness.Landfall, workflow, what string, condition func(*landfallv1.Node) bool) {
	t.Helper()
	harness.Await(t, what, func() bool {
		run := getRun(t, l, workflow)
		if all := steps(run); len(all) > 0 && condition(all[0]) {
			return true
		}
		if client.Ended(run.Workflow.GetPhase()) {
			t.Fatalf("waited for %s, but the workflow ended: %v", what, run.Nodes)
		}
		return false
	})
}

// awaitReason returns once the first step waits for the reason, and its message has the words.
func awaitReason(t testing.TB, l *harness.Landfall, workflow string, reason landfallv1.WaitReason, words string) {
	t.Helper()
	awaitStep(t, l, workflow, fmt.Sprintf("%v with %q", reason, words), func(step *landfallv1.Node) bool {
		return step.GetWait().GetReason() == reason && strings.Contains(step.GetMessage(), words)
	})
}

// outcome is what became of an attempt.
type outcome struct {
	Claimed bool
	Cause   landfallv1.Cause
}

var ranWell = outcome{Claimed: true}

func ranUntil(cause landfallv1.Cause) outcome { return outcome{Claimed: true, Cause: cause} }
func neverRan(cause landfallv1.Cause) outcome { return outcome{Cause: cause} }

func wantAttempts(t testing.TB, step *landfallv1.Node, want ...outcome) {
	t.Helper()
	var got []outcome
	for _, attempt := range step.GetAttempts() {
		got = append(got, outcome{attempt.GetClaimedAt() != nil, attempt.GetCause()})
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the attempts %+v, want %+v, in %v", got, want, step)
	}
}

// wantEnding requires that a workflow of one step ends after one attempt, and says why in these words.
func wantEnding(t testing.TB, l *harness.Landfall, workflow string, phase landfallv1.Phase, attempt outcome, words string) {
	t.Helper()
	run := l.Wait(t, workflow, phase)
	wantAttempts(t, onlyStep(t, run), attempt)
	if message := run.Workflow.GetMessage(); !strings.Contains(message, words) {
		t.Errorf("the workflow's message is %q, and lacks %q", message, words)
	}
}

// wantRetried requires that a workflow succeeds at its second try, each with one attempt.
func wantRetried(t testing.TB, l *harness.Landfall, workflow string, first outcome) {
	t.Helper()
	tries := steps(l.Wait(t, workflow, succeeded))
	if len(tries) != 2 {
		t.Fatalf("want two tries, got %v", tries)
	}
	wantAttempts(t, tries[0], first)
	wantAttempts(t, tries[1], ranWell)
}
