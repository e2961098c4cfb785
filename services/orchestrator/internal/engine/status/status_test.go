package status_test

import (
	"strings"
	"testing"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

func TestACauseDecidesThePhase(t *testing.T) {
	for cause, want := range map[landfallv1.Cause]string{
		landfallv1.Cause_CAUSE_UNSPECIFIED: "Succeeded",
		landfallv1.Cause_CAUSE_EXIT_CODE:   "Failed",
		landfallv1.Cause_CAUSE_EVICTED:     "Failed",
		landfallv1.Cause_CAUSE_NODE_LOST:   "Error",
	} {
		if got := status.Name(status.Because(cause, "").Phase); got != want {
			t.Errorf("%v gives %s, want %s", cause, got, want)
		}
	}
	if how := status.Halted(&orchestratorv1.Halt{Cause: landfallv1.Cause_CAUSE_INVALID_SPEC}); how.Phase != status.Failed {
		t.Errorf("a halt gives %v", how.Phase)
	}
}

func TestALongMessageIsCutBetweenCharacters(t *testing.T) {
	want := strings.Repeat("€", 1365) + "…"
	if got := status.Shorten(strings.Repeat("€", 2000)); got != want || status.Shorten(got) != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}
