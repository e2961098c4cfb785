package admission

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestInitContainerHasTheMainContainersResources(t *testing.T) {
	const same = "{requests: {cpu: 1, memory: 1Gi}, limits: {memory: 2Gi, ephemeral-storage: 1Gi}}"
	for main, want := range map[string]string{
		"{}":                                    "{}",
		same:                                    same,
		"{limits: {cpu: 2, nvidia.com/gpu: 1}}": "{limits: {cpu: 2}}",
		// A limit of 0 is no limit.
		"{limits: {memory: 0}}": "{limits: {memory: 0}}",
		// Too little memory is raised, in the same class.
		"{limits: {cpu: 1, memory: 20Mi}}":                   "{requests: {memory: 64Mi}, limits: {cpu: 1, memory: 64Mi}}",
		"{requests: {memory: 10Mi}, limits: {memory: 20Mi}}": "{requests: {memory: 10Mi}, limits: {memory: 64Mi}}",
	} {
		pod := stagedPod(t, "{containers: [{name: main, resources: "+main+"}]}")
		if diff := cmp.Diff(parse[corev1.ResourceRequirements](t, want), pod.InitContainers[0].Resources); diff != "" {
			t.Errorf("%s: %s", main, diff)
		}
	}
}

func TestActionIsSizedWithinLimitRanges(t *testing.T) {
	for limits, want := range map[string]string{
		"[{type: PersistentVolumeClaim, min: {cpu: 1}}]":                       "{requests: {cpu: 10m, memory: 32Mi}, limits: {cpu: 500m, memory: 512Mi}}",
		"[{type: Container, min: {cpu: 1}}, {type: Pod, max: {memory: 99Mi}}]": "{requests: {cpu: 1, memory: 32Mi}, limits: {cpu: 1, memory: 99Mi}}",
		"[{type: Container, maxLimitRequestRatio: {cpu: 3, memory: 1}}]":       "{requests: {cpu: 167m, memory: 512Mi}, limits: {cpu: 500m, memory: 512Mi}}",
		"[{type: Pod, max: {ephemeral-storage: 500Mi}}]": "{requests: {cpu: 10m, memory: 32Mi, ephemeral-storage: 64Mi}, " +
			"limits: {cpu: 500m, memory: 512Mi, ephemeral-storage: 500Mi}}",
	} {
		got := actionResources(limitRangesOf(parse[[]corev1.LimitRange](t, "[{spec: {limits: "+limits+"}}]")))
		if diff := cmp.Diff(parse[corev1.ResourceRequirements](t, want), got); diff != "" {
			t.Errorf("%s: %s", limits, diff)
		}
	}
}
