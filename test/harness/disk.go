package harness

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	storageclient "k8s.io/client-go/kubernetes/typed/storage/v1"
)

// StandInNode is a Node object with no kubelet. Only a pod that names it gets there.
type StandInNode struct {
	Name    string
	cluster *Cluster
	silence func()
}

// AddStandInNode adds one that is ready, and that has the control plane attach its volumes.
func (c *Cluster) AddStandInNode(t testing.TB, suffix string) StandInNode {
	t.Helper()
	name := c.Namespace + "-" + suffix
	_, err := c.Core.Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "stand-in", Effect: corev1.TaintEffectNoSchedule}}},
	}, metav1.CreateOptions{})
	Check(t, err)
	t.Cleanup(func() {
		Check(t, c.Core.Pods(c.Namespace).DeleteCollection(Context(t), *metav1.NewDeleteOptions(0), metav1.ListOptions{FieldSelector: "spec.nodeName=" + name}))
		Check(t, c.Core.Nodes().Delete(Context(t), name, metav1.DeleteOptions{}))
	})
	ctx, cancel := context.WithCancel(t.Context())
	silent := make(chan struct{})
	go func() {
		defer close(silent)
		c.keepReady(ctx, name)
	}()
	return StandInNode{name, c, func() { cancel(); <-silent }}
}

// Die does at once what the control plane would after a minute of silence.
func (n StandInNode) Die(t testing.TB) {
	t.Helper()
	n.silence()
	patch := []byte(`{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`)
	_, err := n.cluster.Core.Nodes().Patch(t.Context(), n.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	Check(t, err)
}

// Disk is a ReadWriteOnce volume that has to be attached, of a CSI driver that the test stands in for.
type Disk struct {
	name        string
	attachments storageclient.VolumeAttachmentInterface
}

// AddDisk makes one, and a claim that is bound to it.
func (c *Cluster) AddDisk(t testing.TB, claimName string) Disk {
	t.Helper()
	disk := Disk{c.Namespace + "-" + claimName, storageclient.NewForConfigOrDie(c.config).VolumeAttachments()}
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	once := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	_, err := c.Core.PersistentVolumes().Create(t.Context(), &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: disk.name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: once, ClaimRef: &corev1.ObjectReference{Namespace: c.Namespace, Name: claimName},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "test.landfall.io", VolumeHandle: disk.name}},
		},
	}, metav1.CreateOptions{})
	Check(t, err)
	t.Cleanup(func() { Check(t, c.Core.PersistentVolumes().Delete(Context(t), disk.name, metav1.DeleteOptions{})) })
	claims := c.Core.PersistentVolumeClaims(c.Namespace)
	_, err = claims.Create(t.Context(), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: claimName},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: once, VolumeName: disk.name, StorageClassName: new(""), Resources: corev1.VolumeResourceRequirements{Requests: size},
		},
	}, metav1.CreateOptions{})
	Check(t, err)
	Await(t, "the claim to be bound", func() bool {
		claim, err := claims.Get(t.Context(), claimName, metav1.GetOptions{})
		return err == nil && claim.Status.Phase == corev1.ClaimBound
	})
	return disk
}

// Attach waits until Kubernetes wants the disk on a node, and says that it is there.
func (d Disk) Attach(t testing.TB, node string) {
	t.Helper()
	Await(t, "the disk to be wanted on "+node, func() bool {
		wanted, err := d.attachments.List(t.Context(), metav1.ListOptions{})
		Check(t, err)
		for _, a := range wanted.Items {
			if volume := a.Spec.Source.PersistentVolumeName; a.Spec.NodeName == node && volume != nil && *volume == d.name {
				a.Status.Attached = true
				_, err := d.attachments.UpdateStatus(t.Context(), &a, metav1.UpdateOptions{})
				return err == nil
			}
		}
		return false
	})
}
