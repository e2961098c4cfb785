package attempt

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
)

const (
	unseen    = collectorv1.PodStage_POD_STAGE_UNSPECIFIED
	queued    = collectorv1.PodStage_POD_STAGE_QUEUED
	starting  = collectorv1.PodStage_POD_STAGE_STARTING
	preparing = collectorv1.PodStage_POD_STAGE_PREPARING
	blocked   = collectorv1.PodStage_POD_STAGE_BLOCKED
	running   = collectorv1.PodStage_POD_STAGE_RUNNING
	leaving   = collectorv1.PodStage_POD_STAGE_LEAVING
	dead      = collectorv1.PodStage_POD_STAGE_DEAD
)

// Observation is what the pod-manager saw of the pod, perhaps some time ago.
type Observation struct {
	Pod *collectorv1.PodState
	// SharedPodID is set if the pod is shared.
	SharedPodID string
}

func (e Observation) apply(s State, now time.Time) error {
	if e.SharedPodID != s.SharedPodId {
		return nil // The attempt has left that pod.
	}
	// Main containers go first: a sidecar that died with them did not fail by itself.
	s.recordExits(e.Pod, true, now)
	s.recordExits(e.Pod, false, now)
	if s.isStale(e.Pod) {
		return nil
	}
	s.trackBlock(e.Pod, now)
	if e.Pod.GetStage() != s.stage() {
		s.StageSince = timestamppb.New(now)
	}
	s.Pod = s.merged(e.Pod)
	return nil
}

func (s State) stage() collectorv1.PodStage { return s.Pod.GetStage() }

// isStale reports whether the pod cannot have gone back to that state, so that the observation must be old.
// To accept it would lift or restart a deadline.
func (s State) isStale(pod *collectorv1.PodState) bool {
	switch stage, current := pod.GetStage(), s.stage(); {
	case stage == unseen:
		return current != unseen
	case current == leaving:
		return stage != leaving && stage != dead
	case current == running:
		return stage == queued || stage == starting || stage == preparing
	case stage == queued && pod.GetHostNodeName() == "": // One that has a node may queue again, as for a volume.
		return current == starting || current == preparing || s.Pod.GetHostNodeName() != ""
	}
	return false
}

func (s State) recordExits(pod *collectorv1.PodState, mains bool, now time.Time) {
	for _, exit := range pod.GetExits() {
		if c := s.container(exit.GetContainer()); c != nil && isOpen(c) && isMain(c) == mains {
			s.markEnded(c, now)
			c.End = &recordv1.Container_Exit{Exit: exit}
		}
	}
}

// slowTries is how many times a pod's node may work at length, and then fail, before its time is up.
const slowTries = 15

// trackBlock keeps one clock while a pod alternates between pulling and failing to. The clock stands
// still during work, except for the first part of each try, so that tries which all fail use it up in the end.
// It restarts for a different cause that follows long work without errors, and when the pod is created.
func (s State) trackBlock(pod *collectorv1.PodState, now time.Time) {
	if s.Pod.GetName() == "" && pod.GetName() != "" {
		s.Block = nil
	}
	if s.Block != nil && s.stage() == preparing && pod.GetStage() != preparing {
		excused := max(now.Sub(s.StageSince.AsTime())-s.Limits.Blocked/slowTries, 0)
		s.Block.Since = timestamppb.New(s.Block.Since.AsTime().Add(excused))
	}
	switch pod.GetStage() {
	case queued, running:
		s.Block = nil
	case blocked:
		recovered := s.stage() != blocked && now.Sub(s.StageSince.AsTime()) >= s.Limits.Blocked
		if s.Block == nil || recovered && s.Block.Cause != pod.GetCause() {
			s.Block = &recordv1.Block{Since: timestamppb.New(now)}
		}
		s.Block.Cause = pod.GetCause()
	default:
	}
}

// merged keeps what a later observation may no longer know: where the pod was, and why it left.
func (s State) merged(pod *collectorv1.PodState) *collectorv1.PodState {
	merged := &collectorv1.PodState{
		Name:         cmp.Or(pod.GetName(), s.Pod.GetName()),
		Ip:           cmp.Or(pod.GetIp(), s.Pod.GetIp()),
		HostNodeName: cmp.Or(pod.GetHostNodeName(), s.Pod.GetHostNodeName()),
		Stage:        pod.GetStage(),
		Message:      pod.GetMessage(),
		Cause:        pod.GetCause(),
		Ready:        pod.GetReady(),
		NoRoom:       pod.GetNoRoom(),
		Initializing: pod.GetInitializing(),
	}
	if s.stage() == leaving && pod.GetCause() != causeEvicted {
		removal := s.podOutcome()
		merged.Cause, merged.Message = removal.cause, removal.message
	}
	return merged
}
