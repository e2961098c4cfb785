package podstate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// newest returns the latest of the events that match, or nil. Their times are in whole seconds.
func newest(events []*corev1.Event, matches func(*corev1.Event) bool) *corev1.Event {
	var found *corev1.Event
	for _, e := range events {
		if matches(e) && (found == nil || cmp.Or(lastSeen(e).Compare(lastSeen(found)), cmp.Compare(e.Name, found.Name)) > 0) {
			found = e
		}
	}
	return found
}

// lastSeen reads the fields of both of Kubernetes' event APIs.
func lastSeen(e *corev1.Event) time.Time {
	if e == nil {
		return time.Time{}
	}
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}

func hasReason(reasons ...string) func(*corev1.Event) bool {
	return func(e *corev1.Event) bool { return slices.Contains(reasons, e.Reason) }
}

func says(e *corev1.Event, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.Message, phrase) })
}

func isAbout(event *corev1.Event, container string) bool {
	path := event.InvolvedObject.FieldPath
	return path == "spec.containers{"+container+"}" || path == "spec.initContainers{"+container+"}"
}

// isPullingAgain reports whether a pull has begun since the container's last failure. Its status
// goes on saying that the pull has failed until the next one is over.
func isPullingAgain(container string, events []*corev1.Event) bool {
	latest := func(reasons ...string) time.Time {
		return lastSeen(newest(events, func(e *corev1.Event) bool { return hasReason(reasons...)(e) && isAbout(e, container) }))
	}
	return latest("Pulling").After(latest("Failed", "BackOff"))
}

// isMountTimeout is true of what kubelets before 1.28 say every two minutes of a mount that is still
// under way. Later ones say nothing. A mount that fails has a warning of its own.
func isMountTimeout(e *corev1.Event) bool {
	return e.Reason == "FailedMount" && says(e, "Unable to attach or mount volumes") &&
		says(e, "timed out waiting for the condition", "context deadline exceeded")
}

// isVolumeTaken is true of the warnings that another node or pod has a volume.
func isVolumeTaken(e *corev1.Event) bool {
	return isSetUpWarning(e) && says(e, "Multi-Attach error", "Waiting for detach", "ReadWriteOncePod access mode and is already in use")
}

// isOutOfAddresses knows the words of the host-local plugin, and of AWS', Azure's and Cilium's.
func isOutOfAddresses(e *corev1.Event) bool {
	return e.Reason == "FailedCreatePodSandBox" && says(e,
		"no IP addresses available in range set", "failed to assign an IP address to container", "not enough IPs available", "postIpamFailure")
}

// isSetUpWarning is true of those that come before any container is created.
var isSetUpWarning = hasReason(
	"FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "NetworkNotReady", "FailedPrepareDynamicResources",
)

const ownershipChange = "VolumePermissionChangeInProgress"

// setUpWarning returns the latest, unless the pod has since got past it.
func setUpWarning(pod *corev1.Pod, events []*corev1.Event) *corev1.Event {
	if isSetUp(pod) {
		return nil
	}
	mounting := lastSeen(newest(events, hasReason(ownershipChange)))
	return newest(events, func(e *corev1.Event) bool {
		switch {
		case !isSetUpWarning(e) || isMountTimeout(e):
			return false
		case e.Reason == "FailedAttachVolume":
			return !wasAttachedSince(e, events)
		}
		return !mounting.After(lastSeen(e))
	})
}

func wasAttachedSince(failure *corev1.Event, events []*corev1.Event) bool {
	return slices.ContainsFunc(events, func(e *corev1.Event) bool {
		return e.Reason == "SuccessfulAttachVolume" && volumeOf(e) == volumeOf(failure) && !lastSeen(e).Before(lastSeen(failure))
	})
}

func volumeOf(e *corev1.Event) string {
	_, rest, _ := strings.Cut(e.Message, `for volume "`)
	name, _, _ := strings.Cut(rest, `"`)
	return name
}
