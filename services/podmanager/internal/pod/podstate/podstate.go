// Package podstate reads a Kubernetes pod: how far it has come, why it waits and how it died.
// It does no I/O.
package podstate

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// finding is a stage, with the reason for it.
type finding struct {
	stage   collectorv1.PodStage
	cause   landfallv1.Cause
	message string
}

// Of returns the state of a pod that exists. Its events tell what its status hides: failing mounts and
// sandboxes, and pulls in progress. But a kubelet says little while it mounts or pulls, and events are
// rate-limited and expire, so only its dependencies and the time tell a slow node from a dead one.
func Of(pod *corev1.Pod, events []*corev1.Event, dependencies Dependencies, now time.Time) *collectorv1.PodState {
	switch end := ending(pod); {
	case end != nil:
		return describe(pod, end)
	case pod.Spec.NodeName == "":
		state := describe(pod, queued(whyUnscheduled(pod)))
		state.NoRoom = condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
		return state
	case hasStarted(pod):
		return describe(pod, &finding{stage: collectorv1.PodStage_POD_STAGE_RUNNING})
	}
	found := start{pod, events, dependencies, now}.progress()
	if dependencies.NodeDown && found.stage != collectorv1.PodStage_POD_STAGE_BLOCKED && found.stage != collectorv1.PodStage_POD_STAGE_DEAD {
		found = starting("node " + pod.Spec.NodeName + " is not ready")
	}
	return describe(pod, found)
}

// OfRemoved returns the state of a pod that no longer exists, from the last that was seen of it.
func OfRemoved(pod *corev1.Pod) *collectorv1.PodState {
	removal := dead(landfallv1.Cause_CAUSE_POD_DELETED, podruntime.DeletedMessage)
	if end := ending(pod); end != nil {
		removal = dead(end.cause, end.message)
	}
	return describe(pod, removal)
}

// Finished reports whether nothing in a pod runs or will run, and it is not being deleted.
func Finished(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && (inFinalPhase(pod) || allExited(pod) || initFailure(pod) != nil)
}

// MayLag reports whether any of a pod's own containers is not yet said to have exited. Once all are,
// what keeps the pod going is something injected.
func MayLag(pod *corev1.Pod) bool {
	own := declared(pod)
	return len(own) == 0 || slices.ContainsFunc(own, func(s corev1.ContainerStatus) bool { return s.State.Terminated == nil })
}

func describe(pod *corev1.Pod, found *finding) *collectorv1.PodState {
	ready := condition(pod, corev1.ContainersReady)
	return &collectorv1.PodState{
		Name:         pod.Name,
		Ip:           pod.Status.PodIP,
		HostNodeName: pod.Spec.NodeName,
		Stage:        found.stage,
		Cause:        found.cause,
		Message:      clean(found.message),
		Ready:        ready.Status == corev1.ConditionTrue,
		Exits:        exits(pod),
		Initializing: isInitializing(pod),
		NoRoom:       found.stage == collectorv1.PodStage_POD_STAGE_QUEUED,
	}
}

func isInitializing(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.InitContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil && status.Name != podspec.InitContainer && !isSidecar(pod, status.Name)
	})
}

func dead(cause landfallv1.Cause, message string) *finding {
	return &finding{collectorv1.PodStage_POD_STAGE_DEAD, cause, message}
}

func blocked(cause landfallv1.Cause, message string) *finding {
	return &finding{collectorv1.PodStage_POD_STAGE_BLOCKED, cause, message}
}

func queued(message string) *finding {
	return &finding{stage: collectorv1.PodStage_POD_STAGE_QUEUED, message: message}
}

func starting(message string) *finding {
	return &finding{stage: collectorv1.PodStage_POD_STAGE_STARTING, message: message}
}

func preparing(message string) *finding {
	return &finding{stage: collectorv1.PodStage_POD_STAGE_PREPARING, message: message}
}

// condition returns the zero condition if the pod has none of that type.
func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// declared returns the statuses of the containers that run under an executor, not of injected ones.
func declared(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.DeleteFunc(slices.Clone(pod.Status.ContainerStatuses), func(status corev1.ContainerStatus) bool {
		return !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return c.Name == status.Name && callsCollector(c)
		})
	})
}

// callsCollector is true of a declared container, and of Landfall's init container if it stages artifacts.
func callsCollector(container corev1.Container) bool {
	return slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == startup.EnvAttempt })
}

// isSidecar reports whether an init container is one that runs, and restarts, beside the others.
func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == name && c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
	})
}

// explain appends Kubernetes' words, if it has any, to ours.
func explain(ours, theirs string) string {
	if theirs = strings.TrimSpace(theirs); theirs == "" {
		return ours
	}
	return ours + ": " + theirs
}

// clean makes text fit for a protobuf string: a termination message is whatever a container printed.
func clean(message string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", ""), "\uFFFD")
}
