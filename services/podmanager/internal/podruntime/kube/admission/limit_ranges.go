package admission

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// limitRanges are what a namespace allows a pod of one container, to which the rules for
// containers and those for pods apply alike.
type limitRanges []corev1.LimitRangeItem

func limitRangesOf(objects []corev1.LimitRange) (all limitRanges) {
	for _, object := range objects {
		for _, item := range object.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer || item.Type == corev1.LimitTypePod {
				all = append(all, item)
			}
		}
	}
	return all
}

func (l limitRanges) constrains(name corev1.ResourceName) bool {
	return slices.ContainsFunc(l, func(item corev1.LimitRangeItem) bool {
		_, hasMin := item.Min[name]
		_, hasMax := item.Max[name]
		_, hasRatio := item.MaxLimitRequestRatio[name]
		return hasMin || hasMax || hasRatio
	})
}

// set gives a container the allowed request and limit that are nearest to those wanted. To meet a
// ratio the request rises, since a lower limit could starve the container.
func (l limitRanges) set(resources *corev1.ResourceRequirements, name corev1.ResourceName, request, limit resource.Quantity) {
	request, limit = l.clamp(name, request), l.clamp(name, limit)
	for _, item := range l {
		if ratio, ok := item.MaxLimitRequestRatio[name]; ok {
			if least := leastRequest(name, limit, ratio); least.Cmp(request) > 0 {
				request = least
			}
		}
	}
	resources.Requests, resources.Limits = with(resources.Requests, name, request), with(resources.Limits, name, limit)
}

func (l limitRanges) clamp(name corev1.ResourceName, amount resource.Quantity) resource.Quantity {
	for _, item := range l {
		if least, ok := item.Min[name]; ok && amount.Cmp(least) < 0 {
			amount = least
		}
		if most, ok := item.Max[name]; ok && amount.Cmp(most) > 0 {
			amount = most
		}
	}
	return amount
}

// leastRequest is one unit above the exact quotient, which the API server's floating point may refuse.
func leastRequest(name corev1.ResourceName, limit, ratio resource.Quantity) resource.Quantity {
	scale := resource.Scale(0)
	if name == corev1.ResourceCPU {
		scale = resource.Milli
	}
	units := limit.ScaledValue(scale)
	least := int64(math.Floor(float64(units)/max(1, ratio.AsApproximateFloat64()))) + 1
	if least >= units {
		return limit
	}
	return *resource.NewScaledQuantity(least, scale)
}
