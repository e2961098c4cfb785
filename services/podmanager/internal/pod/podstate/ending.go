package podstate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// ending returns nil unless the pod is dead or on its way out.
func ending(pod *corev1.Pod) *finding {
	over := inFinalPhase(pod) || allExited(pod)
	if cause, message := disruption(pod); cause != landfallv1.Cause_CAUSE_UNSPECIFIED {
		if over || isForceDeleted(pod) {
			return dead(cause, message)
		}
		return &finding{collectorv1.PodStage_POD_STAGE_LEAVING, cause, message}
	}
	if failure := initFailure(pod); failure != nil {
		return failure
	}
	if !over {
		return nil
	}
	if pod.Status.Reason != "" {
		// The kubelet rejected the pod, for lack of memory or for a selector that no longer fits.
		return dead(landfallv1.Cause_CAUSE_EVICTED, explain("the node gave up the pod ("+pod.Status.Reason+")", pod.Status.Message))
	}
	cause, message := firstFailure(pod)
	if !inFinalPhase(pod) && (cause == landfallv1.Cause_CAUSE_EXIT_CODE || cause == landfallv1.Cause_CAUSE_EXECUTOR_LOST) {
		return nil // A kubelet that evicts a pod, or shuts down, says so only with the final phase.
	}
	return dead(cause, message)
}

func firstFailure(pod *corev1.Pod) (landfallv1.Cause, string) {
	for _, exit := range exits(pod) {
		if exit.GetExitCode() != 0 {
			return exit.GetCause(), exit.GetMessage()
		}
	}
	return landfallv1.Cause_CAUSE_EXECUTOR_LOST, "the pod has finished"
}

func inFinalPhase(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// allExited is true a while before the phase is final, which waits for the sandbox to stop.
func allExited(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	return len(statuses) > 0 && !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated == nil })
}

func isForceDeleted(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0
}

// disruption says what, from outside, is ending the pod.
func disruption(pod *corev1.Pod) (landfallv1.Cause, string) {
	switch pod.Status.Reason {
	case "DeadlineExceeded":
		return landfallv1.Cause_CAUSE_DEADLINE, pod.Status.Message
	case "Evicted", "Preempting":
		return landfallv1.Cause_CAUSE_EVICTED, explain("the pod was evicted", pod.Status.Message)
	case "NodeShutdown", "Shutdown", "Terminated": // As when a spot node is taken back. Argo's step is Failed too.
		return landfallv1.Cause_CAUSE_EVICTED, explain("the pod's node was shut down", pod.Status.Message)
	case "NodeLost":
		return landfallv1.Cause_CAUSE_NODE_LOST, explain("the pod's node was lost", pod.Status.Message)
	}
	// The condition alone is only an intention, which the control plane may drop again.
	target := condition(pod, corev1.DisruptionTarget)
	if target.Status == corev1.ConditionTrue && (pod.DeletionTimestamp != nil || inFinalPhase(pod) || target.Reason == corev1.PodReasonTerminationByKubelet) {
		switch target.Reason {
		case "DeletionByTaintManager", "DeletionByPodGC":
			return landfallv1.Cause_CAUSE_NODE_LOST, explain("the pod's node was lost", target.Message)
		case corev1.PodReasonPreemptionByScheduler:
			return landfallv1.Cause_CAUSE_EVICTED, explain("the pod was pre-empted", target.Message)
		}
		return landfallv1.Cause_CAUSE_EVICTED, explain("the pod was evicted", target.Message)
	}
	if pod.DeletionTimestamp != nil {
		return landfallv1.Cause_CAUSE_POD_DELETED, podruntime.DeletedMessage
	}
	return landfallv1.Cause_CAUSE_UNSPECIFIED, ""
}

func initFailure(pod *corev1.Pod) *finding {
	for _, status := range pod.Status.InitContainerStatuses {
		end := status.State.Terminated
		if end == nil || end.ExitCode == 0 || isSidecar(pod, status.Name) {
			continue
		}
		cause, what := landfallv1.Cause_CAUSE_INIT_CONTAINER, fmt.Sprintf("init container %q", status.Name)
		switch {
		case isLost(end):
			cause = landfallv1.Cause_CAUSE_NODE_LOST
		case status.Name == podspec.InitContainer && end.ExitCode == startup.ExitUnreachable:
			cause = landfallv1.Cause_CAUSE_COLLECTOR_UNREACHABLE
		case status.Name == podspec.InitContainer:
			cause, what = landfallv1.Cause_CAUSE_EXECUTOR_LOST, "Landfall's init container, from image "+status.Image+","
		}
		return dead(cause, describeExit(pod, what, end))
	}
	return nil
}

// The reasons that the kubelet and container runtimes give for a container's end.
const (
	reasonOOMKilled  = "OOMKilled"
	reasonStartError = "StartError"
	reasonCannotRun  = "ContainerCannotRun"
	reasonUnknown    = "ContainerStatusUnknown"
	// reasonVanished is containerd's for a container that it finds gone, as after a reboot.
	reasonVanished = "Unknown"
)

func isLost(end *corev1.ContainerStateTerminated) bool {
	return end.Reason == reasonUnknown || end.Reason == reasonVanished
}

func exits(pod *corev1.Pod) []*collectorv1.ContainerExit {
	var all []*collectorv1.ContainerExit
	for _, status := range declared(pod) {
		end := status.State.Terminated
		if end == nil {
			continue
		}
		cause, message := exitCause(pod, status.Name, end)
		exit := &collectorv1.ContainerExit{Container: status.Name, ExitCode: exitCode(pod, end), Cause: cause, Message: clean(message)}
		if end.FinishedAt.Unix() > 0 {
			exit.FinishedAt = timestamppb.New(end.FinishedAt.Time)
		}
		all = append(all, exit)
	}
	return all
}

// exitCause takes the death of a container for its step's failure, as Argo does, unless the cluster
// brought it about. Under cgroup v2 the OOM killer takes all its processes, and containerd may miss why.
func exitCause(pod *corev1.Pod, container string, end *corev1.ContainerStateTerminated) (landfallv1.Cause, string) {
	message := describeExit(pod, fmt.Sprintf("container %q", container), end)
	if end.Reason == reasonOOMKilled {
		return landfallv1.Cause_CAUSE_OOM_KILLED, argoMessage(pod, container, end)
	}
	if cause, why := disruption(pod); cause != landfallv1.Cause_CAUSE_UNSPECIFIED {
		return cause, why
	}
	switch {
	case end.Reason == reasonStartError, end.Reason == reasonCannotRun:
		return landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED, message
	case isLost(end):
		return landfallv1.Cause_CAUSE_NODE_LOST, message
	case end.ExitCode != 0:
		return landfallv1.Cause_CAUSE_EXIT_CODE, argoMessage(pod, container, end)
	}
	return landfallv1.Cause_CAUSE_EXECUTOR_LOST, message
}

// argoMessage has the words that retry expressions match.
func argoMessage(pod *corev1.Pod, container string, end *corev1.ContainerStateTerminated) string {
	return explain(fmt.Sprintf("%s: %s (exit code %d)", container, cmp.Or(end.Reason, "Error"), exitCode(pod, end)), end.Message)
}

// exitCode undoes the sign that Kubernetes gives to Windows' codes from 0x80000000 up.
func exitCode(pod *corev1.Pod, end *corev1.ContainerStateTerminated) int64 {
	if placement.IsWindows(&pod.Spec) {
		return int64(uint32(end.ExitCode))
	}
	return int64(end.ExitCode)
}

func describeExit(pod *corev1.Pod, what string, end *corev1.ContainerStateTerminated) string {
	switch end.Reason {
	case reasonOOMKilled:
		return fmt.Sprintf("OOMKilled (exit code %d): %s ran out of memory; raise its memory limit", end.ExitCode, what)
	case reasonStartError, reasonCannotRun:
		return explain(what+" could not be started", end.Message)
	case reasonUnknown, reasonVanished:
		return explain("the node lost track of "+what, end.Message)
	}
	return explain(fmt.Sprintf("%s exited with code %d", what, exitCode(pod, end)), end.Message)
}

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
