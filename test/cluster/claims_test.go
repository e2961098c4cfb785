package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// The class is one that no provisioner knows, so that the test binds the claim.
const claimSpec = "{storageClassName: landfall-test, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}"

// withClaim is a workflow called "flow" whose steps run the scripts in order, with the claim "flow-work" at /work.
func withClaim(fields string, sources ...string) string {
	manifest := strings.Replace(header, "generateName: test-", "name: flow", 1) + "\n  " + fields +
		"\n  volumeClaimTemplates: [{metadata: {name: work}, spec: " + claimSpec + "}]\n  templates:\n    - name: main\n      steps:"
	var steps, templates strings.Builder
	for i, source := range sources {
		fmt.Fprintf(&steps, "\n        - [{name: s%d, template: t%[1]d}]", i)
		fmt.Fprintf(&templates, "\n    - {name: t%d, %s}", i, script(source, "volumeMounts: [{name: work, mountPath: /work}]"))
	}
	return manifest + steps.String() + templates.String()
}

func awaitNoClaims(t *testing.T, l *harness.Landfall) {
	t.Helper()
	harness.Await(t, "the claims to go", func() bool { return len(l.Claims(t)) == 0 })
}

func awaitWorkflowWait(t *testing.T, l *harness.Landfall, name, words string) {
	t.Helper()
	harness.Await(t, "a wait for "+words, func() bool { return strings.Contains(l.CLI(t, "why", name), words) })
}

func TestClaimCarriesFilesAndGoesOnSuccessThoughItsPodsStay(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	name := l.Submit(t, withClaim("", "echo carried >/work/file", "cat /work/file"))
	l.Bind(t, "flow-work")
	l.Wait(t, name, succeeded)
	wantLines(t, l.Logs(t, name), "carried")
	awaitNoClaims(t, l)
	if pods := l.Pods(t, name); len(pods) != 2 {
		t.Errorf("got %d pods, want both", len(pods))
	}
}

func TestFailedWorkflowKeepsItsClaimForARetryUntilItIsDeleted(t *testing.T) {
	l := start(t, harness.Setup{})
	name := l.Submit(t, withClaim("podDisruptionBudget: {minAvailable: 1}", "echo x >>/work/tries; wc -l </work/tries; exit 1"))
	l.Bind(t, "flow-work")
	l.Wait(t, name, failed)
	harness.Await(t, "the budget to go", func() bool { return len(l.Budgets(t)) == 0 })
	_, err := l.Client.Workflows.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: l.Namespace, Name: name})
	harness.Check(t, err)
	l.Wait(t, name, failed)
	if lines := l.Logs(t, name); lines[len(lines)-1] != "2" {
		t.Errorf("the retry printed %q", lines)
	}

	l.Process("pod-manager").Kill(t)
	l.CLI(t, "delete", name)
	l.Process("pod-manager").Start(t)
	// A workflow of the same name waits for the old claim to go, and starts with an empty one.
	old := l.Claims(t)
	l.Submit(t, withClaim("volumeClaimGC: {strategy: OnWorkflowCompletion}", "ls /work; exit 1"))
	harness.Await(t, "a new claim", func() bool {
		claims := l.Claims(t)
		return len(claims) == 1 && (len(old) == 0 || claims[0].UID != old[0].UID)
	})
	l.Bind(t, "flow-work")
	l.Wait(t, name, failed)
	wantLines(t, l.Logs(t, name))
	awaitNoClaims(t, l)
}

func TestFullQuotaOfClaimsIsWaitedOut(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	quotas := l.Core.ResourceQuotas(l.Namespace)
	_, err := quotas.Create(t.Context(), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "claims"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: resource.MustParse("0")}},
	}, metav1.CreateOptions{})
	harness.Check(t, err)
	harness.Await(t, "the quota to apply", func() bool { return createClaim(t, l, "dry-run", metav1.DryRunAll) != nil })

	name := l.Submit(t, withClaim("", "true"))
	awaitWorkflowWait(t, l, name, "exceeded quota")
	harness.Check(t, quotas.Delete(t.Context(), "claims", metav1.DeleteOptions{}))
	l.Bind(t, "flow-work")
	wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), ranWell)
}

func createClaim(t *testing.T, l *harness.Landfall, name string, dryRun ...string) error {
	claim := harness.Decode[corev1.PersistentVolumeClaim](t, []byte("\nmetadata: {name: "+name+"}\nspec: "+claimSpec))
	_, err := l.Core.PersistentVolumeClaims(l.Namespace).Create(t.Context(), claim, metav1.CreateOptions{DryRun: dryRun})
	return err
}

func TestClaimThatCannotBeMadeEndsTheWorkflowAndAnUnrelatedOneIsLeftAlone(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	harness.Check(t, createClaim(t, l, "flow-work"))
	for _, c := range []struct{ manifest, want string }{
		{withClaim("volumeClaimGC: {strategy: OnWorkflowCompletion}", "true"), `volume claim "flow-work" exists already`},
		{strings.NewReplacer("ReadWriteOnce", "Sideways", "name: flow", "name: other").Replace(withClaim("", "true")), `Unsupported value: "Sideways"`},
	} {
		name := l.Submit(t, c.manifest)
		if message := l.Wait(t, name, errored).Workflow.GetMessage(); !strings.Contains(message, c.want) {
			t.Errorf("got %q, want %q in it", message, c.want)
		}
		l.CLI(t, "delete", name)
	}
	// By the time that a later workflow has been cleaned up after, so have those.
	later := l.Submit(t, strings.Replace(withClaim("", "true"), "name: flow", "name: later", 1))
	l.Bind(t, "later-work")
	l.Wait(t, later, succeeded)
	harness.Await(t, "only the unrelated claim to be left", func() bool {
		claims := l.Claims(t)
		return len(claims) == 1 && claims[0].Name == "flow-work" && claims[0].DeletionTimestamp == nil
	})
}

func TestBudgetKeepsAStepFromEvictionAndEndsWithItsWorkflow(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	name := l.Submit(t, withSpec("podDisruptionBudget: {minAvailable: 9999}", oneStep(script("echo working; gate 7000"))))
	l.AwaitLine(t, name, "working")
	pod := onlyPod(t, l, name)
	// A budget does not cover a pod that is still said to be pending.
	harness.Await(t, "the pod to run", func() bool { return getPod(t, l, pod).Status.Phase == corev1.PodRunning })
	err := l.Core.Pods(l.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod, Namespace: l.Namespace}})
	if !apierrors.IsTooManyRequests(err) {
		t.Fatalf("the eviction got %v", err)
	}
	openGate(t, l, pod, 7000)
	l.Wait(t, name, succeeded)
	harness.Await(t, "the budget to go", func() bool { return len(l.Budgets(t)) == 0 })
}
