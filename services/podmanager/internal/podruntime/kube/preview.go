package kube

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// Preview is the pod that Create would make, less what it learns from the cluster: the pod's owners, more
// routes to the collector, and what the namespace's admission rules and service mesh ask for.
func Preview(launch podruntime.Launch, options Options) *corev1.Pod {
	pod := manifest(launch, options)
	passReserved(pod, launch, options.Reserved)
	adviseAutoscalers(&pod.ObjectMeta)
	return pod
}
