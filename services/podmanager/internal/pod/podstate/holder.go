package podstate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Holder is another pod that keeps a pod from one of its volume claims.
type Holder struct {
	// Pod is empty unless one has the volume mounted.
	Claim, Pod, Node string
	// Mounting says that one has yet to mount it, and is not known to be waiting for it too.
	Mounting bool
}

// AwaitedClaims names the volume claims that a pod's node has yet to mount.
func AwaitedClaims(pod *corev1.Pod) []string {
	if isSetUp(pod) {
		return nil
	}
	return claimsOf(pod)
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			names = append(names, source.ClaimName)
		}
	}
	return names
}

// ByClaim sorts a namespace's pods by the volume claims that they may hold, and will give up in time.
func ByClaim(pods []corev1.Pod, now time.Time) map[string][]*corev1.Pod {
	users := map[string][]*corev1.Pod{}
	for i := range pods {
		if pod := &pods[i]; pod.Spec.NodeName != "" && !inFinalPhase(pod) && willEnd(pod, now) {
			for _, claim := range claimsOf(pod) {
				users[claim] = append(users[claim], pod)
			}
		}
	}
	return users
}

// willEnd is false for a service's pod, for a daemon step, which may itself be waiting for the pod that
// waits for it, and for one that should have gone long ago, as on a dead node.
func willEnd(pod *corev1.Pod, now time.Time) bool {
	if pod.DeletionTimestamp != nil {
		return WhyLeftOver(pod, nil, now) == ""
	}
	return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && pod.Annotations[spec.AnnotationDaemon] != "true"
}

// FindHolder looks among the users of a claim for one that cannot share it with the waiter.
func FindHolder(waiter *corev1.Pod, claim *corev1.PersistentVolumeClaim, users []*corev1.Pod, eventsOf func(*corev1.Pod) []*corev1.Event) (found Holder) {
	// The status has the volume's own modes, by which Kubernetes attaches it.
	if modes := claim.Status.AccessModes; slices.Contains(modes, corev1.ReadWriteMany) || slices.Contains(modes, corev1.ReadOnlyMany) {
		return found
	}
	onePod := slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod)
	for _, other := range users {
		switch {
		case other.UID == waiter.UID || other.Spec.NodeName == waiter.Spec.NodeName && !onePod:
		case isSetUp(other):
			return Holder{Claim: claim.Name, Pod: other.Name, Node: other.Spec.NodeName}
		case !found.Mounting:
			warning := setUpWarning(other, eventsOf(other))
			found.Mounting = warning == nil || !isVolumeTaken(warning)
		}
	}
	return found
}
