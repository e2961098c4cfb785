package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// signalsReachExecutor lets a script freeze or kill its executor, $PPID, which would otherwise be
// process 1 and so immune.
const signalsReachExecutor = `podSpecPatch: '{"shareProcessNamespace": true, "terminationGracePeriodSeconds": 1}'`

func TestSilentExecutorLosesItsAttemptAndChangesNothingWhenItWakes(t *testing.T) {
	t.Parallel()
	const freeze, thaw = "echo working; gate 7000; kill -STOP $PPID; ", "gate 7001; kill -CONT $PPID"
	for command, c := range map[string]struct{ source, lastWords string }{
		"still running":       {freeze + thaw + "; sleep 3600", "killed the command"},
		"succeeded meanwhile": {freeze + "(" + thaw + ") & exit 0", "attempt is over"},
	} {
		t.Run(command, func(t *testing.T) {
			l := start(t, harness.Setup{Config: shortLease})
			name := l.Submit(t, oneStep(signalsReachExecutor, script(c.source)))
			l.AwaitLine(t, name, "working")
			pod := onlyPod(t, l, name)
			// As on a node that is cut off, nothing but the executor itself can end this pod.
			l.Process("pod-manager").Kill(t)
			openGate(t, l, pod, 7000)
			wantEnding(t, l, name, errored, ranUntil(landfallv1.Cause_CAUSE_NODE_LOST), "silent for 10s")
			harness.Await(t, "the pod to say Running", func() bool { return getPod(t, l, pod).Status.Phase == corev1.PodRunning })
			before := onlyStep(t, getRun(t, l, name))

			openGate(t, l, pod, 7001)
			awaitExit(t, l, pod)
			output, err := l.Core.Pods(l.Namespace).GetLogs(pod, &corev1.PodLogOptions{Container: "main"}).DoRaw(t.Context())
			if err != nil || !strings.Contains(string(output), c.lastWords) {
				t.Errorf("the container printed %q (error: %v), want %q", output, err, c.lastWords)
			}
			l.Process("pod-manager").Start(t)
			if after := onlyStep(t, getRun(t, l, name)); !proto.Equal(before, after) {
				t.Errorf("the step changed from %v to %v", before, after)
			}
		})
	}
}

func TestKilledExecutorEndsItsAttemptWithNoLeaseAndTheRetryRuns(t *testing.T) {
	l := start(t, harness.Setup{Config: "lease: 1h"})
	name := l.Submit(t, oneStep(signalsReachExecutor, "retryStrategy: {limit: 1}",
		script("[ {{retries}} = 1 ] || { kill -KILL $PPID; sleep 600; }")))
	wantRetried(t, l, name, ranUntil(landfallv1.Cause_CAUSE_EXIT_CODE))
}

func TestStepThatRunsOutOfMemorySaysSo(t *testing.T) {
	l := start(t, harness.Setup{})
	// Under cgroup v1 the kernel kills the largest process. Files in memory belong to none, which leaves the executor.
	for victim, c := range map[string]struct{ source, words string }{
		"only the child":      {"dd if=/dev/zero of=/dev/null bs=200M count=1 || exit 1", "OOMKilled"},
		"the whole container": {"dd if=/dev/zero of=/dev/shm/fill bs=4k", "main: OOMKilled (exit code 137)"},
	} {
		t.Run(victim, func(t *testing.T) {
			name := l.Submit(t, oneStep(script("gate 7000; "+c.source, "resources: {limits: {memory: 48Mi}}")))
			// containerd watches a container's memory only from some time after its start.
			pod := onlyPod(t, l, name)
			l.Kubectl(t, "wait", "--for=condition=Ready", "pod/"+pod, "--timeout", harness.Timeout.String())
			openGate(t, l, pod, 7000)
			wantEnding(t, l, name, failed, ranUntil(landfallv1.Cause_CAUSE_OOM_KILLED), c.words)
		})
	}
}

func TestPodThatCannotReachTheCollectorIsReplacedOnceAndSaysWhatToCheck(t *testing.T) {
	l := start(t, harness.Setup{Config: shortLease + "claimDeadline: 20s", Flags: []string{"--collector-advertise", harness.ClosedAddress(t)}})
	name := l.Submit(t, oneStep(script("echo started")))
	step := onlyStep(t, l.Wait(t, name, errored))
	// On a busy machine, a node can be so slow to start a pod that it counts as lost instead.
	unreachable := neverRan(landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE)
	want := slices.Repeat([]outcome{unreachable}, 2)
	for i, attempt := range step.GetAttempts() {
		if attempt.GetCause() == landfallv1.Cause_CAUSE_NODE_LOST && i < len(want) {
			want = append(want[:i], neverRan(attempt.GetCause()), unreachable)
		}
	}
	wantAttempts(t, step, want...)
	if !strings.Contains(step.GetMessage(), "advertised address") {
		t.Errorf("the message is %q", step.GetMessage())
	}
	awaitNoPods(t, l, name)
}

func TestStepsRideOutACollectorThatIsDownForLongerThanALease(t *testing.T) {
	l := start(t, harness.Setup{Config: shortLease})
	const outage = "echo before; gate 7000; sleep 12; echo during; gate 7001"
	ends := l.Submit(t, oneStep("outputs: {parameters: [{name: word, valueFrom: {path: /tmp/word}}]}", script("echo kept >/tmp/word; "+outage)))
	goesOn := l.Submit(t, oneStep(script(outage+"; gate 7002; echo after")))
	l.AwaitLine(t, ends, "before")
	l.AwaitLine(t, goesOn, "before")

	l.Process("collector").Kill(t)
	for _, port := range []int{7000, 7001} {
		openGate(t, l, onlyPod(t, l, goesOn), port)
		openGate(t, l, onlyPod(t, l, ends), port)
	}
	l.Process("collector").Start(t)

	step := onlyStep(t, l.Wait(t, ends, succeeded))
	wantAttempts(t, step, ranWell)
	wantParameter(t, step, "kept")
	wantLines(t, l.Logs(t, ends), "before", "during")

	l.AwaitLine(t, goesOn, "during")
	openGate(t, l, onlyPod(t, l, goesOn), 7002)
	wantAttempts(t, onlyStep(t, l.Wait(t, goesOn, succeeded)), ranWell)
	wantLines(t, l.Logs(t, goesOn), "before", "during", "after")
}

func TestDeclaredSidecarThatIgnoresTermIsKilledAndItsStepSucceeds(t *testing.T) {
	l := start(t, harness.Setup{})
	sidecar := fmt.Sprintf(`sidecars: [{name: side, image: "alpine:3.23", command: [sh, -c, %q]}]`, "trap '' TERM; echo deaf; sleep 3600")
	name := l.Submit(t, oneStep(`podSpecPatch: '{"terminationGracePeriodSeconds": 1}'`, sidecar, script("gate 7000")))
	l.AwaitLine(t, name, "deaf")
	pod := onlyPod(t, l, name)
	openGate(t, l, pod, 7000)
	wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), ranWell)
}
