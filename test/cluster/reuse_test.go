package cluster_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// longIdleTime keeps a shared pod from leaving between steps, however busy the machine is.
const longIdleTime = "podIdleTime: 1h\n"

// reusing is a workflow that reuses pods. Each further template is its fields, on one line.
func reusing(main string, templates ...string) string {
	manifest := strings.Replace(oneStep(main), "generateName: test-", "generateName: test-, annotations: {"+spec.AnnotationReusePods+`: "true"}`, 1)
	return manifest + "\n    - {" + strings.Join(templates, "}\n    - {") + "}"
}

// wantPods requires that the steps ran in pods that these letters stand for, one letter a step.
func wantPods(t *testing.T, run *client.Run, want string) {
	t.Helper()
	var names []string
	var got []byte
	for _, step := range steps(run) {
		last := step.GetAttempts()[len(step.GetAttempts())-1]
		name := cmp.Or(last.GetSharedPodName(), last.GetPodName())
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		got = append(got, byte('a'+slices.Index(names, name)))
	}
	if string(got) != want {
		t.Errorf("the steps ran in the pods %s, want %s: %v", got, want, steps(run))
	}
}

func TestStepsShareAPodAndKeepTheirOwnVariablesArtifactsAndLogs(t *testing.T) {
	l := start(t, harness.Setup{Config: longIdleTime + "podGCDeleteDelayDuration: 0s"})
	name := l.Submit(t, withSpec("podGC: {strategy: OnPodSuccess}", reusing(
		`steps: [[{name: make, template: make}],
        [{name: use, template: use, arguments: {artifacts: [{name: it, from: "{{steps.make.outputs.artifacts.it}}"}]}}],
        [{name: fail, template: fail, continueOn: {failed: true}}], [{name: last, template: last}]]`,
		"name: make, outputs: {artifacts: [{name: it, path: /out}]}, "+
			script(`mkdir /out; echo $WORD >/out/file; setsid sleep 600 >/dev/null 2>&1 & echo made`, "env: [{name: WORD, value: first}]"),
		"name: use, inputs: {artifacts: [{name: it, path: /etc/in}]}, "+script(`cat /etc/in/file; echo ${WORD-unset}; [ ! -e /out ] && ! pidof sleep`),
		"name: fail, "+script(`[ -e /etc/in ] || exit 3`),
		"name: last, metadata: {annotations: {"+spec.AnnotationReusePods+`: "false"}}, `+script("echo last"))))
	run := l.Wait(t, name, succeeded)
	wantPods(t, run, "aaab")
	wantLines(t, l.Logs(t, name), "made", "first", "unset", "last")
	if logs := l.CLI(t, "logs", name, steps(run)[1].GetAttempts()[0].GetPodName()); !strings.Contains(logs, "unset") || strings.Contains(logs, "made") {
		t.Errorf("the second step's logs are %q", logs)
	}
	// The pod's first step succeeded, and its last is what counts.
	awaitKept(t, l, name, "")
	if pod := l.Pods(t, name)[0]; pod.Name != steps(run)[0].GetAttempts()[0].GetPodName() {
		t.Errorf("the pod that was kept is %s", pod.Name)
	}
}

func TestSharedPodHasTheKeysOfANamedStoreForEachStep(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: longIdleTime})
	location, _ := l.S3(t)
	location.Key += "/it.tgz"
	artifact := "{artifacts: [{name: it, path: /tmp/it, s3: " + asJSON(t, location) + "}]}"
	const user = "securityContext: {runAsUser: 1000}"
	name := l.Submit(t, reusing("steps: [[{name: make, template: make}], [{name: use, template: use}]]",
		"name: make, outputs: "+artifact+", "+script("echo stored >/tmp/it", user),
		"name: use, inputs: "+artifact+", "+script("cat /tmp/it", user)))
	wantPods(t, l.Wait(t, name, succeeded), "aa")
	wantLines(t, l.Logs(t, name), "stored")
}

func TestSharedPodClearsItsOwnVolumeButNotOneThatAWebhookAdded(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: longIdleTime})
	l.AddWebhook(t, admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[
		{"op": "add", "path": "/spec/volumes/-", "value": {"name": "added", "emptyDir": {}}},
		{"op": "add", "path": "/spec/containers/0/volumeMounts/-", "value": {"name": "added", "mountPath": "/added data"}}]`),
	}).Start(t)
	writing := func(name, path string) string {
		return "name: " + name + ", volumes: [{name: own, emptyDir: {}}], outputs: {parameters: [{name: it, valueFrom: {path: " + path + "}}]}, " +
			script(`[ ! -e /own/it ] && touch "`+path+`"`, "volumeMounts: [{name: own, mountPath: /own}]")
	}
	name := l.Submit(t, reusing("steps: [[{name: a, template: own}], [{name: b, template: added}], [{name: c, template: added}]]",
		writing("own", "/own/it"), writing("added", "/added data/it")))
	wantPods(t, l.Wait(t, name, succeeded), "aab")
}

func TestDeletedSharedPodEndsTheStepThatItHoldsAndHoldsUpNoOther(t *testing.T) {
	l := start(t, harness.Setup{Config: longIdleTime + "lease: 1h"})
	name := l.Submit(t, reusing("steps: [[{name: first, template: quick}], [{name: held, template: held}]]",
		"name: quick, "+script("true"),
		"name: held, retryStrategy: {limit: 1, retryPolicy: Always}, "+script("[ {{retries}} = 1 ] || { trap '' TERM; echo holding; sleep 600; }")))
	l.AwaitLine(t, name, "holding")
	l.Process("pod-manager").Restart(t)
	forceDelete(t, l, onlyPod(t, l, name))
	run := l.Wait(t, name, succeeded)
	wantPods(t, run, "aab")
	wantAttempts(t, steps(run)[1], ranUntil(landfallv1.Cause_CAUSE_POD_DELETED))
}

func TestQuotaOfOnePodServesALoopAndThenAStepOfAnotherKind(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: longIdleTime})
	quotas := l.Core.ResourceQuotas(l.Namespace)
	_, err := quotas.Create(t.Context(), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "pods"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}},
	}, metav1.CreateOptions{})
	harness.Check(t, err)
	harness.Await(t, "the quota to count", func() bool {
		quota, err := quotas.Get(t.Context(), "pods", metav1.GetOptions{})
		return err == nil && len(quota.Status.Used) > 0
	})
	name := l.Submit(t, reusing("steps: [[{name: each, template: each, withSequence: {count: 5}}], [{name: other, template: other}]]",
		"name: each, "+script("true"), "name: other, "+script("true", "workingDir: /tmp")))
	wantPods(t, l.Wait(t, name, succeeded), "aaaaab")
}

func TestStepsThatRunSideBySideNeverWaitForEachOthersPod(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	name := l.Submit(t, reusing("steps: [[{name: first, template: quick}], [{name: a, template: held}, {name: b, template: held}]]",
		"name: quick, "+script("true"), "name: held, "+script("gate 7000")))
	var held []*landfallv1.Node
	harness.Await(t, "both steps to run", func() bool {
		if held = steps(getRun(t, l, name)); len(held) < 3 {
			return false
		}
		held = held[1:]
		return !slices.ContainsFunc(held, func(n *landfallv1.Node) bool {
			return n.GetPhase() != landfallv1.Phase_PHASE_RUNNING || n.GetAttempts()[0].GetSharedPodName() == ""
		})
	})
	for _, step := range held {
		openGate(t, l, step.GetAttempts()[0].GetSharedPodName(), 7000)
	}
	l.Wait(t, name, succeeded)
	harness.Await(t, "the idle pods to leave", func() bool {
		return !slices.ContainsFunc(l.Pods(t, name), func(pod corev1.Pod) bool { return pod.Labels[spec.LabelCompleted] != "true" })
	})
}
