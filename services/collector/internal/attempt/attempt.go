// Package attempt decides how an attempt ends. It is pure: the time comes in as an argument, and
// nothing here touches a clock, the network or the database.
//
// An attempt is open until it gets its one ending. While it is open it waits for exactly one of:
//
//	its pod          without limit while that is queued or being prepared, for Limits.Blocked
//	                 while it is blocked, and otherwise for Limits.Claim since it last progressed;
//	                 for one lease if it is a shared pod that was idle
//	its commands     for as long as each executor renews its lease
//	them to stop     after a cancellation, the pod's removal or the end of the main containers,
//	                 for the grace period and Limits.StopSlack; under a lock, a cancellation
//	                 waits as long for an init container
//	the pod's cause  for ten seconds after a signal that nobody here asked for
//
// After Landfall itself was down, only the last of these can run out until a full lease has passed.
package attempt

import (
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// MinLease keeps a lease from being shorter than the pauses of a healthy system.
const MinLease = 500 * time.Millisecond

// Limits bound an attempt's waits.
type Limits struct {
	Lease     time.Duration
	Claim     time.Duration
	Blocked   time.Duration
	StopSlack time.Duration
}

// State is an attempt and the limits that it runs under. Apply never changes one in place.
type State struct {
	*recordv1.Attempt
	Limits Limits
}

// Event is something that happens to an attempt.
type Event interface {
	apply(s State, now time.Time) error
}

// Open returns the first state of an attempt.
func Open(req *collectorv1.OpenAttemptRequest, limits Limits, now time.Time) State {
	record := &recordv1.Attempt{
		Id:                req.GetAttemptId(),
		RunUid:            req.GetRunUid(),
		Version:           1,
		TokenHash:         Hash([]byte(req.GetToken())),
		Lease:             durationpb.New(limits.Lease),
		HasPendingTimeout: req.GetHasPendingTimeout(),
		StageSince:        timestamppb.New(now),
		OpenedAt:          timestamppb.New(now),
		Traceparent:       req.GetTraceparent(),
	}
	if req.GetLease().AsDuration() > 0 {
		record.Lease = durationpb.New(max(req.GetLease().AsDuration(), MinLease))
	}
	for _, task := range req.GetTasks() {
		record.Containers = append(record.Containers, &recordv1.Container{
			Name:        task.GetContainer(),
			Role:        task.GetRole(),
			GracePeriod: task.GetGracePeriod(),
			After:       task.GetAfter(),
		})
	}
	return State{record, limits}
}

// CancelledBeforeOpen returns the only state of an attempt that was cancelled before it was opened.
func CancelledBeforeOpen(id, runUID string, cancel Cancel, now time.Time) State {
	s := State{Attempt: &recordv1.Attempt{Id: id, RunUid: runUID, Version: 1}}
	s.Cancellation = cancel.record(now)
	s.end(s.cancelled(), now)
	return s
}

// Apply returns the state that follows the event. Its version is higher if its snapshot differs.
// An error refuses the event.
func (s State) Apply(event Event, now time.Time) (State, error) {
	next := State{proto.CloneOf(s.Attempt), s.Limits}
	if err := event.apply(next, now); err != nil {
		return s, err
	}
	if s.Ended() {
		return s, nil
	}
	next.startReadyCommands(now)
	next.endIfDone(now)
	if !proto.Equal(s.Snapshot(), next.Snapshot()) {
		next.Version++
	}
	return next, nil
}

// Ended reports whether the attempt has its ending.
func (s State) Ended() bool { return s.Ending != nil }

// Snapshot is what the orchestrator is told of the state.
func (s State) Snapshot() *orchestratorv1.AttemptSnapshot {
	snapshot := &orchestratorv1.AttemptSnapshot{
		AttemptId:    s.Id,
		RunUid:       s.RunUid,
		Version:      s.Version,
		PodIp:        s.Pod.GetIp(),
		HostNodeName: s.Pod.GetHostNodeName(),
		Ready:        s.Pod.GetReady() && !s.has(isUnclaimed),
		ClaimedAt:    s.ClaimedAt,
		Containers:   s.containerSnapshots(),
		Progress:     s.Progress,
	}
	snapshot.PodName, snapshot.SharedPodName = s.podNames()
	if s.Ended() {
		snapshot.State = &orchestratorv1.AttemptSnapshot_Ending{Ending: s.Ending}
	} else {
		snapshot.State = &orchestratorv1.AttemptSnapshot_Wait{Wait: s.wait().message()}
	}
	return snapshot
}

// Record is what has to be stored of the state. An ended attempt's outputs are left out: they are
// in its last snapshot, and it never has another.
func (s State) Record() *recordv1.Attempt {
	if !s.Ended() {
		return s.Attempt
	}
	record := proto.CloneOf(s.Attempt)
	record.Ending.Outputs, record.SealKey = nil, nil
	for _, c := range record.Containers {
		if report := c.GetReport(); report != nil {
			report.Outputs = nil
		}
	}
	return record
}
