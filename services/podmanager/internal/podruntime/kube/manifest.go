package kube

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/inject"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/pause"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/admission"
)

const (
	// labelInstallation is named for the database, whose ID its first installation has.
	labelInstallation          = "landfall.io/database"
	labelAttempt               = "landfall.io/attempt"
	annotationDefaultContainer = "kubectl.kubernetes.io/default-container"
	annotationDoNotDisrupt     = "karpenter.sh/do-not-disrupt"
	annotationSafeToEvict      = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// manifest returns the pod to create: the launch's, with the executor and our labels.
func manifest(launch podruntime.Launch, options Options) *corev1.Pod {
	pod := inject.Executor(launch, options.Executor)
	if pause.AddVolume(&pod.Spec) {
		for i := range pod.Spec.Containers {
			c := &pod.Spec.Containers[i]
			c.Env = append(c.Env, corev1.EnvVar{Name: startup.EnvExec, Value: fmt.Sprintf("kubectl exec -n %s %s -c %s --", pod.Namespace, pod.Name, c.Name)})
		}
	}
	admission.SetDefaults(&pod.Spec, launch)
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		spec.LabelInstanceID: cmp.Or(options.InstanceID, spec.DefaultInstanceID),
		spec.LabelCompleted:  "false",
		labelInstallation:    options.InstallationID,
		labelAttempt:         launch.AttemptID,
	})
	if !metav1.HasAnnotation(pod.ObjectMeta, annotationDefaultContainer) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationDefaultContainer, launch.MainIn(&pod.Spec).Name)
	}
	return pod
}

// adviseAutoscalers has a node freed once its steps have ended, and no sooner, unless the workflow says otherwise.
func adviseAutoscalers(meta *metav1.ObjectMeta) {
	// Karpenter would evict a running step to save a node.
	switch meta.Annotations[annotationDoNotDisrupt] {
	case "":
		metav1.SetMetaDataAnnotation(meta, annotationDoNotDisrupt, "true")
	case "false":
		delete(meta.Annotations, annotationDoNotDisrupt) // Karpenter would record an event for an invalid value.
	}
	// The cluster autoscaler would take the node for needed, since it knows only Kubernetes' own controllers.
	// Before 1.36 it ignores this value. "false" would keep the node in use, and cost more on GKE Autopilot.
	if meta.Annotations[annotationSafeToEvict] == "" {
		metav1.SetMetaDataAnnotation(meta, annotationSafeToEvict, "on-completion")
	}
}
