package podstate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// removalSlack is how long after its grace period a deleted pod may take to go.
const removalSlack = time.Minute

// WhyLeftOver says why a deleted pod is still there. It is empty while the pod is going as usual.
func WhyLeftOver(pod *corev1.Pod, events []*corev1.Event, now time.Time) string {
	if pod.DeletionTimestamp == nil {
		return ""
	}
	if i := slices.IndexFunc(events, func(e *corev1.Event) bool { return e.Reason == "FailedKillPod" }); i >= 0 {
		return clean(explain("FailedKillPod on node "+pod.Spec.NodeName, events[i].Message))
	}
	// The timestamp is when the grace period ends.
	if now.Sub(pod.DeletionTimestamp.Time) > removalSlack {
		return "its grace period is long over; check its finalizers and node " + pod.Spec.NodeName
	}
	return ""
}
