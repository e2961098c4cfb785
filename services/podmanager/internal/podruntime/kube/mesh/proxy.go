package mesh

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ProxyOf names the container that a mesh has added to a pod, if any, and the outbound ports that go around it.
func ProxyOf(pod *corev1.Pod) (container string, skipped []string) {
	seen := inspect(pod)
	return seen.kind.proxy, strings.Split(merge(seen.ports), ",")
}
