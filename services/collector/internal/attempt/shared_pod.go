package attempt

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Move gives an unclaimed attempt to a shared pod. From then on only that pod's executor may claim
// it, and only what is seen of that pod counts.
type Move struct {
	PodID string
	// Pod is what was last seen of it.
	Pod *collectorv1.PodState
	// Idle says that its executor is waiting.
	Idle bool
}

func (e Move) apply(s State, now time.Time) error {
	if s.Ended() || s.ClaimedAt != nil {
		return ErrEnded
	}
	s.SharedPodId, s.PodWasIdle = e.PodID, e.Idle
	s.Pod, s.Block, s.StageSince = nil, nil, timestamppb.New(now)
	if e.Pod == nil {
		return nil
	}
	return Observation{Pod: e.Pod, SharedPodID: e.PodID}.apply(s, now)
}

// Succeeded reports whether the attempt has ended well.
func (s State) Succeeded() bool { return s.Ended() && s.Ending.GetCause() == causeNone }

// InOtherPod reports whether the attempt has been given to a pod that was made for another.
func (s State) InOtherPod() bool { return s.SharedPodId != "" && s.SharedPodId != s.Id }

// LacksRoom reports whether the attempt might start if some other pod left.
func (s State) LacksRoom() bool {
	return s.Pod.GetNoRoom() && !s.PodWasIdle && s.ClaimedAt == nil && !s.Ended()
}

// podNames keeps the name of a shared pod apart, since the attempt's logs go by a name of its own.
func (s State) podNames() (own, shared string) {
	if s.SharedPodId != "" {
		return "", s.Pod.GetName()
	}
	return s.Pod.GetName(), ""
}

// waitForIdlePod is bounded by the lease, not by the claim deadline, since the executor is already connected.
// A long job's own lease is no reason to wait longer, since nothing has started.
func (s State) waitForIdlePod() wait {
	lease := min(s.Lease.AsDuration(), s.Limits.Lease)
	return wait{
		reason: landfallv1.WaitReason_WAIT_REASON_POD_STARTING,
		text:   "an idle pod is about to take it",
		since:  s.StageSince.AsTime(),
		until:  s.StageSince.AsTime().Add(lease),
		next:   "it gets a pod of its own",
		expiry: outcome{causeNodeLost, fmt.Sprintf("the idle pod that was to take it was silent for %s; check %s", lease, s.nodeName())},
	}
}

// excuseUnclaimed changes the cause to one that gets the attempt replaced, if its executor exited before
// the claim or its idle pod ran out of memory. The step caused neither.
func (s State) excuseUnclaimed(o outcome) outcome {
	if s.ClaimedAt == nil && s.Cancellation == nil && (o.cause == causeExitCode || s.PodWasIdle && o.cause == landfallv1.Cause_CAUSE_OOM_KILLED) {
		o.cause = causeExecutorLost
	}
	return o
}
