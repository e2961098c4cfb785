// Package pool holds the rules for pods that attempts share. Like package attempt, it is pure.
//
// A pool is the pods of one run that could take each other's attempts. Each of its open attempts has
// one pod, and no pod has two, so nothing depends on another step's ending:
//
//	a new attempt          takes an Idle pod, or else a Spare one, or else has one made
//	a pod that is Idle     takes over the attempt of a Starting pod, which that leaves Spare
//
// Once MaxStarting pods are Starting, the creation of more is delayed for a fixed time. If steps are
// short, those few serve them all before it is over.
//
// Only a success that its executor reports frees a pod. Any other ending of its attempt retires
// it, as do its own death and a vacancy that lasts too long.
package pool

import (
	"cmp"
	"crypto/hmac"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

// idleTimeWithoutRoom is how long a pod stays vacant while some step has no room. It is
// enough for the step that follows to be launched.
const idleTimeWithoutRoom = 250 * time.Millisecond

// MaxStarting is how many pods of a pool start without delay.
const MaxStarting = 4

// Phase says whether a pod has an attempt, and whether it has an executor.
type Phase string

// The phases of a pod.
const (
	// Starting has an attempt, and its executor has yet to call.
	Starting Phase = "starting"
	// Taken has an attempt and an executor.
	Taken Phase = "taken"
	// Idle has an executor and no attempt.
	Idle Phase = "idle"
	// Spare exists, and has neither.
	Spare Phase = "spare"
	// Unseen has neither, and may never be created, since its launch no longer needs it.
	Unseen  Phase = "unseen"
	Retired Phase = "retired"
)

// Pod is a shared pod. Its methods change it in place.
type Pod struct{ *recordv1.Pod }

// New returns the pod that is about to be made for an attempt.
func New(req *collectorv1.OpenAttemptRequest, sealKey []byte) Pod {
	return Pod{&recordv1.Pod{
		Id: req.GetAttemptId(), RunUid: req.GetRunUid(), Pool: req.GetPool(),
		TokenHash: attempt.Hash([]byte(req.GetToken())), SealKey: sealKey,
	}}
}

// CreateIn is how much longer the pod's creation is delayed, if it is positive.
func (p Pod) CreateIn(now time.Time) time.Duration { return p.CreateAfter.AsTime().Sub(now) }

// DelayCreation keeps the pod from being created before a time.
func (p Pod) DelayCreation(until time.Time) { p.CreateAfter = timestamppb.New(until) }

// Phase follows from the record alone.
func (p Pod) Phase() Phase {
	switch taken := p.AttemptId != ""; {
	case p.Retired:
		return Retired
	case taken && p.Connected():
		return Taken
	case taken:
		return Starting
	case p.Connected():
		return Idle
	case p.State.GetName() != "":
		return Spare
	}
	return Unseen
}

// Connected reports whether the pod's executor has called.
func (p Pod) Connected() bool { return len(p.KeyHash) > 0 }

// HasToken reports whether a token is the pod's, and still unspent.
func (p Pod) HasToken(token string) bool { return !p.Connected() && p.madeWith(token) }

func (p Pod) madeWith(token string) bool {
	return hmac.Equal(attempt.Hash([]byte(token)), p.TokenHash)
}

// Admit checks that a request comes from the pod's executor. That is the first process to show the token.
func (p Pod) Admit(req *executorv1.ClaimRequest, now time.Time) error {
	keyHash := attempt.Hash(attempt.Claim{ClaimRequest: req}.Session().GetKey())
	switch {
	case !p.madeWith(req.GetToken()):
		return attempt.ErrDenied
	case !p.Connected():
		p.KeyHash, p.Since = keyHash, timestamppb.New(now)
	case !hmac.Equal(keyHash, p.KeyHash):
		return attempt.ErrClaimed
	}
	return nil
}

// Take gives the pod an attempt, and returns the event that tells the attempt so.
func (p Pod) Take(attemptID string, now time.Time) attempt.Move {
	p.AttemptId, p.Since = attemptID, timestamppb.New(now)
	return attempt.Move{PodID: p.Id, Pod: p.State, Idle: p.Connected()}
}

// Vacate takes the pod's attempt away. A pod that is still delayed will then never be created.
func (p Pod) Vacate(now time.Time) {
	p.AttemptId, p.Since = "", timestamppb.New(now)
	p.Retired = p.Retired || p.CreateIn(now) > 0
}

// Free vacates the pod if the attempt, which has just been reported on, is its own and has succeeded.
func (p Pod) Free(ended attempt.State, now time.Time) bool {
	if p.Phase() != Taken || p.AttemptId != ended.Id || !ended.Succeeded() {
		return false
	}
	p.ServedAttemptId = ended.Id
	p.Vacate(now)
	return true
}

// Observe records what the pod-manager saw.
func (p Pod) Observe(state *collectorv1.PodState) {
	// Once the pod has been seen, a report that it cannot be created is stale.
	if state.GetName() != "" || p.State.GetName() == "" {
		p.State = state
	}
	stage := state.GetStage()
	if stage == collectorv1.PodStage_POD_STAGE_LEAVING || stage == collectorv1.PodStage_POD_STAGE_DEAD || len(state.GetExits()) > 0 {
		p.Retired = true
	}
}

// IdleTimeLeft is how much longer a vacant pod waits for an attempt.
func (p Pod) IdleTimeLeft(idleTime time.Duration, roomNeeded bool, now time.Time) time.Duration {
	if roomNeeded {
		idleTime = min(idleTime, idleTimeWithoutRoom)
	}
	return p.Since.AsTime().Add(idleTime).Sub(now)
}

// LastAttempt is the attempt by whose outcome the pod is cleaned up. It is empty for a pod that was never needed.
func (p Pod) LastAttempt() string { return cmp.Or(p.AttemptId, p.ServedAttemptId) }
