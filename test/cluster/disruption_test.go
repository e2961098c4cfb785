package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// disruption is a running step on a stand-in node of its own, where no other test's pod can be.
type disruption struct {
	actedPod
	report func(*executorv1.Report)
}

func TestDisruptedStepIsRetriedByDefault(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true, Config: "lease: 1h"})
	for name, c := range map[string]struct {
		disrupt func(disruption)
		words   string
	}{
		"drain":      {disruption.drain, "evicted"},
		"preemption": {disruption.preempt, "pre-empted"},
		"shutdown":   {disruption.shutDown, "imminent node shutdown"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := l.AddStandInNode(t, name).Name
			placement := `podSpecPatch: '{"nodeName": "` + node + `", "terminationGracePeriodSeconds": 0}'`
			workflow := l.Submit(t, oneStep(placement, "retryStrategy: {limit: 1}", script("true")))
			pod := awaitPlaced(t, l, workflow, node)
			c.disrupt(disruption{pod, pod.claim()})

			awaitPlaced(t, l, workflow, node).run()()
			wantRetried(t, l, workflow, ranUntil(landfallv1.Cause_CAUSE_EVICTED))
			if message := steps(getRun(t, l, workflow))[0].GetMessage(); !strings.Contains(message, c.words) {
				t.Errorf("the message %q lacks %q", message, c.words)
			}
		})
	}
}

// drain uses no --force.
func (d disruption) drain() {
	d.l.Kubectl(d.t, "drain", d.Spec.NodeName, "--delete-emptydir-data", "--timeout", harness.Timeout.String())

	// The garbage collector would delete a pod whose owner it cannot find.
	namespace, err := d.l.Core.Namespaces().Get(d.t.Context(), d.Namespace, metav1.GetOptions{})
	harness.Check(d.t, err)
	if len(d.OwnerReferences) != 1 || d.OwnerReferences[0].UID != namespace.UID {
		d.t.Errorf("the owners are %v, and the namespace's UID is %s", d.OwnerReferences, namespace.UID)
	}
	if d.Annotations["karpenter.sh/do-not-disrupt"] != "true" || d.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] != "on-completion" {
		d.t.Errorf("autoscalers would not wait for a pod with the annotations %v", d.Annotations)
	}
}

// preempt has the scheduler make room for an urgent pod that can go nowhere else.
func (d disruption) preempt() {
	ctx, node := d.t.Context(), d.Spec.NodeName
	full := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}, "status": {"allocatable": {"pods": "1"}}}`, corev1.LabelHostname, node)
	_, err := d.l.Core.Nodes().Patch(ctx, node, types.MergePatchType, full, metav1.PatchOptions{}, "status")
	harness.Check(d.t, err)
	_, err = d.l.Core.Pods(d.Namespace).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "urgent"},
		Spec: corev1.PodSpec{
			PriorityClassName: "system-cluster-critical",
			NodeSelector:      map[string]string{corev1.LabelHostname: node},
			Tolerations:       []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers:        []corev1.Container{{Name: "main", Image: "alpine:3.23"}},
		},
	}, metav1.CreateOptions{})
	harness.Check(d.t, err)
}

// shutDown does what a kubelet does when its spot node is taken back: the signal comes first, and the reason last.
func (d disruption) shutDown() {
	d.report(&executorv1.Report{Cause: landfallv1.Cause_CAUSE_INTERRUPTED, Outputs: &landfallv1.Values{ExitCode: new(int64(143))}})
	d.setStates(exitedWell, "terminated: {exitCode: 143, reason: Error}")
	d.setStatus("phase: Failed, reason: Terminated, message: Pod was terminated in response to imminent node shutdown.")
}
