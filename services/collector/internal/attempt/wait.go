package attempt

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// podCauseWait is the longest that an interrupted or killed attempt waits to hear what happened to its pod.
// A kubelet tells of its own evictions, and of its node's shutdown, only once it has stopped the sandbox.
const podCauseWait = 10 * time.Second

// wait is the one source of both what users are told and what the timer does.
type wait struct {
	reason       landfallv1.WaitReason
	text, next   string
	since, until time.Time
	// expiry is the outcome of the main containers that are still open at until.
	expiry outcome
}

func (w wait) message() *landfallv1.Wait {
	m := &landfallv1.Wait{Reason: w.reason, Message: w.text, Since: timestamppb.New(w.since), Next: w.next}
	if !w.until.IsZero() {
		m.Until = timestamppb.New(w.until)
	}
	return m
}

func (s State) wait() wait {
	switch {
	case s.stopping() && !s.has(isLive) && !s.AwaitsInit():
		return s.waitForPodCause()
	case s.stopping():
		return s.extended(s.waitForStop())
	case s.has(isUnclaimedMain) && s.PodWasIdle:
		return s.extended(s.waitForIdlePod())
	case s.has(isUnclaimedMain):
		return s.extended(s.waitForPod())
	case s.has(isPaused):
		return s.waitForPerson()
	}
	return wait{
		reason: landfallv1.WaitReason_WAIT_REASON_COMMAND,
		text:   "the command is running",
		since:  s.ClaimedAt.AsTime(),
		next:   fmt.Sprintf("it ends when the command does, or is lost if its executor is silent for %s", s.Lease.AsDuration()),
	}
}

func (s State) extended(w wait) wait {
	if !w.until.IsZero() && s.HeldUntil != nil {
		w.until = later(w.until, s.HeldUntil.AsTime())
	}
	return w
}

func (s State) waitForPodCause() wait {
	w := wait{
		reason: landfallv1.WaitReason_WAIT_REASON_STOPPING,
		text:   "the command was interrupted; waiting to hear what happened to its pod",
		since:  s.mainsEndedAt(),
		until:  s.mainsEndedAt().Add(podCauseWait),
		next:   "it ends as interrupted",
	}
	if wasKilled(s.failedMain()) {
		w.text, w.next = "the container was killed; waiting to hear what happened to its pod", "it fails"
	}
	return w
}

// waitForStop counts from the first reason to stop, so that a second one cannot prolong it.
func (s State) waitForStop() wait {
	w := wait{
		reason: landfallv1.WaitReason_WAIT_REASON_STOPPING,
		next:   "it ends without the reports that are still missing",
		expiry: s.podOutcome(),
	}
	stoppingSince := func(since time.Time, text string) {
		if w.since.IsZero() || since.Before(w.since) {
			w.since, w.text = since, text
		}
	}
	if s.Cancellation != nil {
		stoppingSince(s.Cancellation.At.AsTime(), "the command was told to stop: "+s.Cancellation.Message)
	}
	if s.stage() == leaving {
		stoppingSince(s.StageSince.AsTime(), "the pod is being removed: "+w.expiry.message)
	}
	if !s.has(isOpenMain) {
		stoppingSince(s.mainsEndedAt(), "the command has ended, and its sidecars were told to stop")
	}
	w.until = w.since.Add(s.gracePeriod() + s.Limits.StopSlack)
	return w
}

func (s State) waitForPod() wait {
	w := wait{reason: landfallv1.WaitReason_WAIT_REASON_POD_STARTING, since: s.StageSince.AsTime()}
	switch s.stage() {
	case queued:
		w.reason = landfallv1.WaitReason_WAIT_REASON_CAPACITY
		w.text, w.next = "the pod is waiting for room in the cluster", "it starts when there is room"
	case preparing:
		w.text, w.next = "the pod is pulling images or running init containers", "the command starts when that is done"
	case blocked:
		return s.waitForUnblocking()
	case running:
		w.text, w.next = "the pod is running, and its executor has yet to call", "it ends, as the collector is unreachable"
		w.expiry = outcome{causeUnreachable, fmt.Sprintf("the pod ran for %s, but its executor never reached the "+
			"collector; check the collector's advertised address and any NetworkPolicy", s.Limits.Claim)}
	case starting:
		w.text, w.next = "the pod is starting on "+s.nodeName(), "it ends, as the node is lost"
		w.expiry = outcome{causeNodeLost, fmt.Sprintf("the pod did not start within %s; check %s", s.Limits.Claim, s.nodeName())}
	default:
		w.reason = landfallv1.WaitReason_WAIT_REASON_LAUNCH
		w.text, w.next = "the pod is being created", "it ends, as the pod is lost"
		w.expiry = outcome{causeNodeLost, fmt.Sprintf("nothing was seen of the pod for %s; check the pod-manager", s.Limits.Claim)}
	}
	if w.expiry.failed() {
		w.until = w.since.Add(s.Limits.Claim)
	}
	w.text = cmp.Or(s.Pod.GetMessage(), w.text)
	return w
}

func (s State) waitForUnblocking() wait {
	w := wait{
		reason: landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED,
		text:   cmp.Or(s.Pod.GetMessage(), "the pod cannot start"),
		since:  s.Block.GetSince().AsTime(),
		next:   "it starts once that is put right, or ends at its pendingTimeout",
	}
	if !s.HasPendingTimeout {
		w.until, w.next = w.since.Add(s.Limits.Blocked), "it ends, unless that is put right"
		w.expiry = outcome{
			cmp.Or(s.Pod.GetCause(), causeStartBlocked),
			fmt.Sprintf("%s (the pod was blocked for %s)", w.text, s.Limits.Blocked),
		}
	}
	return w
}

func (s State) nodeName() string {
	if name := s.Pod.GetHostNodeName(); name != "" {
		return "node " + name
	}
	return "its node"
}
