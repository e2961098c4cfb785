package attempt

import (
	"testing"
	"time"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
)

func initializing(stage collectorv1.PodStage) Observation {
	observation := pod(stage, causeNone)
	observation.Pod.Initializing = true
	return observation
}

func TestOnlyAnAttemptUnderALockOutwaitsItsInitContainer(t *testing.T) {
	if s := play(t, opened(), initializing(preparing), Cancel{}); !s.Ended() {
		t.Error("an attempt with no lock waits")
	}
	if s := play(t, opened(), pod(preparing, causeNone), Cancel{HoldsLock: true}); !s.Ended() {
		t.Error("an attempt waits for an image")
	}
	for name, last := range map[string]Event{
		"it exits": pod(leaving, causePodDeleted), "its pod goes": initializing(dead), "its time is up": after(time.Second),
	} {
		s := play(t, opened(), initializing(preparing), Cancel{HoldsLock: true}, initializing(leaving), after(grace+limits.StopSlack-time.Second), last)
		if s.Ending.GetCause() != causeCancelled || s.AwaitsInit() {
			t.Errorf("%s: the ending is %v", name, s.Ending)
		}
	}
}
