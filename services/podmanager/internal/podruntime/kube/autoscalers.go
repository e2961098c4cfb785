package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	annotationDoNotDisrupt = "karpenter.sh/do-not-disrupt"
	annotationSafeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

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
