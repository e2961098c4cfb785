package kubelet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// resource answers a resourceFieldRef of the downward API. own is the container that asks.
func (r Resolver) resource(ref corev1.ResourceFieldSelector, own string) (string, error) {
	if r.Capacity == nil {
		return "", r.Unsupported("resourceFieldRef")
	}
	all, wanted := slices.Concat(r.Pod.Spec.InitContainers, r.Pod.Spec.Containers), cmp.Or(ref.ContainerName, own)
	i := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == wanted })
	if i < 0 {
		return "", fmt.Errorf("resourceFieldRef names the container %q, which the pod does not have", wanted)
	}
	kind, name, _ := strings.Cut(ref.Resource, ".")
	resource := corev1.ResourceName(name)
	amount, limited := all[i].Resources.Limits[resource]
	request, requested := all[i].Resources.Requests[resource]
	switch capacity, known := r.Capacity[resource]; {
	case !known || kind != "limits" && kind != "requests":
		return "", r.Unsupported(fmt.Sprintf("a resourceFieldRef to %q", ref.Resource))
	case kind == "requests" && requested:
		amount = request
	case kind == "limits" && !limited:
		amount = capacity
	}
	quotient := float64(amount.MilliValue()) / float64(cmp.Or(ref.Divisor.MilliValue(), 1000))
	return strconv.FormatFloat(math.Ceil(quotient), 'f', 0, 64), nil
}
