package harness

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	nodeclient "k8s.io/client-go/kubernetes/typed/node/v1"
)

// WindowsTaint is the key of the taint that keeps other tests' pods off a stand-in node.
const WindowsTaint = "windows"

// AddWindowsNode adds a Node object with no kubelet, whose pods' statuses the test has to write.
// It returns the node's name, which is also that of a runtime class that selects it.
func (c *Cluster) AddWindowsNode(t testing.TB, build string) string {
	t.Helper()
	name := c.Namespace
	labels := map[string]string{
		corev1.LabelHostname: name, corev1.LabelOSStable: "windows", corev1.LabelArchStable: "amd64", corev1.LabelWindowsBuild: build,
	}
	room := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("64Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	_, err := c.Core.Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: WindowsTaint, Effect: corev1.TaintEffectNoSchedule}}},
		Status:     corev1.NodeStatus{Capacity: room, Allocatable: room},
	}, metav1.CreateOptions{})
	Check(t, err)
	t.Cleanup(func() {
		onNode := metav1.ListOptions{FieldSelector: "spec.nodeName=" + name}
		Check(t, c.Core.Nodes().Delete(Context(t), name, metav1.DeleteOptions{}))
		Check(t, c.Core.Pods(c.Namespace).DeleteCollection(Context(t), *metav1.NewDeleteOptions(0), onNode))
	})
	go c.keepReady(t.Context(), name)

	classes := nodeclient.NewForConfigOrDie(c.config).RuntimeClasses()
	_, err = classes.Create(t.Context(), &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Handler:    "runhcs-wcow-process",
		Scheduling: &nodev1.Scheduling{NodeSelector: labels},
	}, metav1.CreateOptions{})
	Check(t, err)
	t.Cleanup(func() { Check(t, classes.Delete(Context(t), name, metav1.DeleteOptions{})) })
	return name
}

// keepReady does what a kubelet would, so that the control plane does not mark the node as lost.
func (c *Cluster) keepReady(ctx context.Context, node string) {
	for ctx.Err() == nil {
		patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": %q}]}}`, time.Now().Format(time.RFC3339))
		// The next heartbeat makes up for one that fails.
		_, _ = c.Core.Nodes().Patch(ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
		select {
		case <-ctx.Done():
		case <-time.After(5 * time.Second):
		}
	}
}
