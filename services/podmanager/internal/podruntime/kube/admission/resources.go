package admission

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// commonResources are those that every container uses. Devices are left to the step.
var commonResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func isUnsized(container corev1.Container) bool {
	return len(container.Resources.Requests)+len(container.Resources.Limits) == 0
}

// installerResources are the main container's, so they pass whatever LimitRange, quota or policy
// those pass, and keep the pod's quality of service. They cost nothing, since init containers run first.
func installerResources(pod *corev1.PodSpec, launch podruntime.Launch, allowed limitRanges) corev1.ResourceRequirements {
	main := launch.MainIn(pod).Resources
	own := corev1.ResourceRequirements{Requests: commonOf(main.Requests), Limits: commonOf(main.Limits)}
	least := resource.MustParse("64Mi")
	if placement.IsWindows(pod) {
		least = resource.MustParse("256Mi") // Windows' own services in the container count too.
	}
	// A budget of the pod's own could be smaller than the least.
	if limit := own.Limits[corev1.ResourceMemory]; !limit.IsZero() && limit.Cmp(least) < 0 && pod.Resources == nil {
		request, requested := own.Requests[corev1.ResourceMemory]
		if !requested || request.Equal(limit) {
			request = least
		}
		allowed.set(&own, corev1.ResourceMemory, request, least)
	}
	return own
}

func commonOf(all corev1.ResourceList) corev1.ResourceList {
	var common corev1.ResourceList
	for _, name := range commonResources {
		if amount, ok := all[name]; ok {
			common = with(common, name, amount)
		}
	}
	return common
}

func with(list corev1.ResourceList, name corev1.ResourceName, amount resource.Quantity) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	list[name] = amount.DeepCopy()
	return list
}

// actionResources has both requests and limits, since a quota may demand either.
func actionResources(allowed limitRanges) (own corev1.ResourceRequirements) {
	addLimits(&own, allowed)
	if allowed.constrains(corev1.ResourceEphemeralStorage) {
		allowed.set(&own, corev1.ResourceEphemeralStorage, resource.MustParse("64Mi"), resource.MustParse("1Gi"))
	}
	return own
}

// addLimits makes room for the toolbox, in those of CPU and memory that have no limit yet.
func addLimits(own *corev1.ResourceRequirements, allowed limitRanges) {
	for name, amounts := range map[corev1.ResourceName][2]string{corev1.ResourceCPU: {"10m", "500m"}, corev1.ResourceMemory: {"32Mi", "512Mi"}} {
		if _, limited := own.Limits[name]; !limited {
			allowed.set(own, name, resource.MustParse(amounts[0]), resource.MustParse(amounts[1]))
		}
	}
}
