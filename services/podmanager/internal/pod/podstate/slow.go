package podstate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// repeatWithin is how soon a kubelet repeats a failure that goes on: it retries at least every five
	// minutes, and may send an event about a pod at least that often. For longer, it is busy with something.
	repeatWithin = 7 * time.Minute
	// eventLife is a little less than the hour for which the API server keeps an event.
	eventLife = 55 * time.Minute
	// trustFor is how long a live node is taken to be at work on a pod of which it says nothing.
	trustFor = 12 * time.Hour
)

// Dependencies are the node and the volume claims of a pod that is slow to start. The zero value says
// that they have not been checked yet, and gives the pod the benefit of the doubt.
type Dependencies struct {
	// NodeDown says that its node has gone, or is not ready.
	NodeDown bool
	// ClaimsKnown says that Holder has been looked for.
	ClaimsKnown bool
	Holder      Holder
}

// IsStarting reports whether a pod has a node, which has yet to start its containers.
func IsStarting(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && !hasStarted(pod) && ending(pod) == nil
}

// start is a pod for which IsStarting is true.
type start struct {
	pod          *corev1.Pod
	events       []*corev1.Event
	dependencies Dependencies
	now          time.Time
}

func (s start) progress() *finding {
	if found := obstacle(s.pod, s.events); found != nil {
		return cmp.Or(s.unannouncedPull(found), found)
	}
	return cmp.Or(preparation(s.pod, s.events), s.queueForVolume(), s.setUpFailure(), s.silentWork(), starting("the node is starting the pod"))
}

// unannouncedPull finds a pull whose event has expired, or was dropped since the failures before it
// had used up the pod's rate limit for events.
func (s start) unannouncedPull(failure *finding) *finding {
	i := slices.IndexFunc(allStatuses(s.pod), awaitsNextPull)
	quiet := s.quiet()
	if i < 0 || failure.stage != collectorv1.PodStage_POD_STAGE_BLOCKED || quiet < repeatWithin || quiet > trustFor {
		return nil
	}
	status := allStatuses(s.pod)[i]
	if quiet < eventLife && !slices.ContainsFunc(s.events, func(e *corev1.Event) bool { return isAbout(e, status.Name) }) {
		return nil // Not even the first failure's event has come, so the silence means nothing.
	}
	return pulling(status)
}

func (s start) queueForVolume() *finding {
	warning := s.warning()
	if isSetUp(s.pod) || warning != nil && warning.Reason != "FailedAttachVolume" && !isVolumeTaken(warning) {
		return nil
	}
	switch holder := s.dependencies.Holder; {
	case warning == nil && slices.ContainsFunc(s.events, hasReason(ownershipChange)):
		return nil
	case holder.Pod != "":
		return queued(fmt.Sprintf("it is queued for volume claim %q, which pod %s has on node %s", holder.Claim, holder.Pod, holder.Node))
	case !s.dependencies.ClaimsKnown && warning != nil && isVolumeTaken(warning):
		return queued(explain("it is queued for a volume", warning.Message))
	}
	return nil
}

func (s start) setUpFailure() *finding {
	warning := s.warning()
	switch {
	case warning == nil:
		return nil
	case isOutOfAddresses(warning) && s.now.Sub(s.pod.CreationTimestamp.Time) < trustFor: // They may have leaked.
		return queued(explain("its node has no free IP address", warning.Message))
	case isVolumeTaken(warning) && s.dependencies.Holder.Mounting && s.quiet() < trustFor:
		return preparing(explain("another node is still mounting its volume", warning.Message))
	}
	return blockedBy(warning)
}

// warning leaves out a failure that is no longer repeated. That a volume is taken is said only once.
func (s start) warning() *corev1.Event {
	return setUpWarning(s.pod, slices.DeleteFunc(slices.Clone(s.events), func(e *corev1.Event) bool {
		return isSetUpWarning(e) && !isVolumeTaken(e) && s.now.Sub(lastSeen(e)) > repeatWithin
	}))
}

// silentWork is for a pod that its kubelet has taken on, and has no complaint about.
func (s start) silentWork() *finding {
	change := newest(s.events, hasReason(ownershipChange))
	mounting := !isSetUp(s.pod) && slices.ContainsFunc(s.pod.Spec.Volumes, mayMountSlowly)
	switch quiet := s.quiet(); {
	case change != nil && !isSetUp(s.pod) && quiet < repeatWithin:
		return preparing(explain("the node is changing the owner of a volume's files", change.Message))
	case len(allStatuses(s.pod)) == 0 || !mounting && quiet < eventLife:
		return nil
	case quiet > trustFor:
		return blocked(landfallv1.Cause_CAUSE_START_BLOCKED, fmt.Sprintf(
			"node %s has said nothing of the pod for %s; check its kubelet's log for a mount or a pull that hangs", s.pod.Spec.NodeName, trustFor))
	case mounting:
		return preparing("the node is mounting the pod's volumes")
	}
	// Any other pod would have been given up long ago: this one had an event of a pull.
	return preparing("the node is still pulling the pod's images")
}

// mayMountSlowly is false for the volumes that a kubelet makes by itself.
func mayMountSlowly(volume corev1.Volume) bool {
	v := volume.VolumeSource
	return v.EmptyDir == nil && v.HostPath == nil && v.Secret == nil && v.ConfigMap == nil && v.Projected == nil && v.DownwardAPI == nil
}

// quiet is how long ago anything last happened to the pod, or 0 if nothing has.
func (s start) quiet() time.Duration {
	times := []time.Time{lastSeen(newest(s.events, func(e *corev1.Event) bool { return !isMountTimeout(e) }))}
	for _, c := range s.pod.Status.Conditions {
		times = append(times, c.LastTransitionTime.Time)
	}
	for _, status := range s.pod.Status.InitContainerStatuses {
		if end := status.State.Terminated; end != nil {
			times = append(times, end.FinishedAt.Time)
		}
		if run := status.State.Running; run != nil {
			times = append(times, run.StartedAt.Time)
		}
	}
	last := slices.MaxFunc(times, time.Time.Compare)
	if last.IsZero() {
		return 0
	}
	return s.now.Sub(last)
}
