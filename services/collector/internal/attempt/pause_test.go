package attempt

import (
	"errors"
	"testing"
	"time"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestAPauseIsTheWaitUntilItEndsOrAStopComes(t *testing.T) {
	pause := func(claim Claim, p *executorv1.Pause) Pause {
		return Pause{&executorv1.SetPauseRequest{Session: claim.Session(), Pause: p}}
	}
	begin := pause(claim("main"), &executorv1.Pause{Message: "touch it", Next: "it goes on"})
	paused := play(t, opened(), claim("main"), begin, after(24*time.Hour), begin)
	if w := paused.Snapshot().GetWait(); w.GetReason() != landfallv1.WaitReason_WAIT_REASON_PAUSED || w.GetMessage() != "touch it" ||
		!w.GetSince().AsTime().Equal(epoch) || len(paused.Leases()) != 1 {
		t.Errorf("it waits for %v, with the leases %v", w, paused.Leases())
	}
	for want, event := range map[landfallv1.WaitReason]Event{
		landfallv1.WaitReason_WAIT_REASON_COMMAND:  pause(claim("main"), nil),
		landfallv1.WaitReason_WAIT_REASON_STOPPING: Cancel{},
	} {
		if w := play(t, paused, event).Snapshot().GetWait(); w.GetReason() != want {
			t.Errorf("it waits for %v, not %v", w, want)
		}
	}
	if _, err := paused.Apply(pause(claimAs("main", "token", "another"), nil), epoch); !errors.Is(err, ErrDenied) {
		t.Errorf("another process got %v", err)
	}
}
