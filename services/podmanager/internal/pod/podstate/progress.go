package podstate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

func hasStarted(pod *corev1.Pod) bool {
	own := declared(pod)
	return len(own) > 0 && !slices.ContainsFunc(own, isWaiting)
}

func whyUnscheduled(pod *corev1.Pod) string {
	if gates := pod.Spec.SchedulingGates; len(gates) > 0 {
		names := make([]string, len(gates))
		for i, gate := range gates {
			names[i] = gate.Name
		}
		return explain(corev1.PodReasonSchedulingGated, "the pod is held back by "+strings.Join(names, " and "))
	}
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return explain(scheduled.Reason, scheduled.Message)
	}
	return "the pod is waiting for the scheduler"
}

func isWaiting(status corev1.ContainerStatus) bool {
	return status.State.Running == nil && status.State.Terminated == nil
}

func allStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// obstacle finds the worst thing that keeps a container from starting.
func obstacle(pod *corev1.Pod, events []*corev1.Event) *finding {
	var first *finding
	for _, status := range allStatuses(pod) {
		waiting := whyWaiting(status, events)
		if waiting == nil || awaitsNextPull(status) && isPullingAgain(status.Name, events) {
			continue
		}
		image := fmt.Sprintf("%s: container %q cannot get image %q", waiting.Reason, status.Name, status.Image)
		switch waiting.Reason {
		case "InvalidImageName":
			return dead(landfallv1.Cause_CAUSE_IMAGE, explain(image, waiting.Message))
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
			first = cmp.Or(first, blocked(landfallv1.Cause_CAUSE_IMAGE, explain(image, waiting.Message)))
		default:
			message := explain(fmt.Sprintf("%s: container %q cannot start", waiting.Reason, status.Name), waiting.Message)
			first = cmp.Or(first, blocked(landfallv1.Cause_CAUSE_START_BLOCKED, message))
		}
	}
	return first
}

// whyWaiting returns nil for a container that is not held up. It also reads the warnings that come
// at once, because the status may say the same only at the kubelet's next sync, ten seconds later.
func whyWaiting(status corev1.ContainerStatus, events []*corev1.Event) *corev1.ContainerStateWaiting {
	waiting := status.State.Waiting
	if waiting == nil || !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason) {
		return waiting
	}
	for _, event := range events {
		switch message := strings.TrimPrefix(event.Message, "Error: "); {
		case !isAbout(event, status.Name):
		case event.Reason == "InspectFailed" && strings.Contains(message, "couldn't parse image"):
			return &corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: message}
		case event.Reason == "Failed" && (strings.HasPrefix(message, `secret "`) || strings.HasPrefix(message, `configmap "`)):
			return &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: message}
		}
	}
	return nil
}

// preparation finds work that may take any time. Landfall's own init container is quick, unless it stages artifacts.
func preparation(pod *corev1.Pod, events []*corev1.Event) *finding {
	for _, status := range pod.Status.InitContainerStatuses {
		switch {
		case status.State.Running == nil || isSidecar(pod, status.Name):
		case status.Name != podspec.InitContainer:
			return preparing(fmt.Sprintf("init container %q is running", status.Name))
		case slices.ContainsFunc(pod.Spec.InitContainers, callsCollector):
			return preparing("its artifacts are being prepared")
		}
	}
	for _, status := range allStatuses(pod) {
		if isWaiting(status) && slices.ContainsFunc(events, func(e *corev1.Event) bool { return e.Reason == "Pulling" && isAbout(e, status.Name) }) {
			return pulling(status)
		}
	}
	return nil
}

func pulling(status corev1.ContainerStatus) *finding {
	return preparing(fmt.Sprintf("the node is pulling image %q", status.Image))
}

// awaitsNextPull is true of a container whose last pull failed.
func awaitsNextPull(status corev1.ContainerStatus) bool {
	waiting := status.State.Waiting
	return waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable"}, waiting.Reason)
}

// isSetUp reports whether a pod is known to have its volumes and its network.
func isSetUp(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue ||
		slices.ContainsFunc(allStatuses(pod), func(s corev1.ContainerStatus) bool { return !isWaiting(s) })
}

func blockedBy(warning *corev1.Event) *finding {
	return blocked(landfallv1.Cause_CAUSE_START_BLOCKED, explain(warning.Reason, warning.Message))
}
