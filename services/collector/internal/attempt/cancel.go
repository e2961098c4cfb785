package attempt

import (
	"cmp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Cancel asks for the attempt to end early, with this cause and message. The first one counts.
type Cancel struct {
	Cause   landfallv1.Cause
	Message string
	// IfUnclaimed makes it void once the attempt has been claimed.
	IfUnclaimed bool
	// HoldsLock keeps the attempt open while an init container runs, since its ending frees the lock.
	HoldsLock bool
}

func (e Cancel) apply(s State, now time.Time) error {
	if s.Cancellation == nil && (!e.IfUnclaimed || s.ClaimedAt == nil) {
		s.Cancellation = e.record(now)
	}
	return nil
}

func (e Cancel) record(now time.Time) *recordv1.Cancellation {
	return &recordv1.Cancellation{
		At:        timestamppb.New(now),
		Cause:     cmp.Or(e.Cause, causeCancelled),
		Message:   cmp.Or(e.Message, "the step was cancelled"),
		HoldsLock: e.HoldsLock,
	}
}

// AwaitsInit reports whether a cancelled attempt waits for an init container, which has no executor to tell.
func (s State) AwaitsInit() bool {
	return !s.Ended() && s.Cancellation.GetHoldsLock() && s.ClaimedAt == nil && s.Pod.GetInitializing()
}

func (s State) cancelled() outcome {
	return outcome{s.Cancellation.GetCause(), s.Cancellation.GetMessage()}
}
