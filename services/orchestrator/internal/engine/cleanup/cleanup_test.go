package cleanup_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/cleanup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

func TestPodDeletion(t *testing.T) {
	for strategy, want := range map[string]string{
		"OnPodCompletion": "OnPod:true OnPod:false", "OnPodSuccess": "OnPod:true",
		"OnWorkflowCompletion": "OnWorkflow:true OnWorkflow:false", "OnWorkflowSuccess": "OnWorkflow:true", "": "",
	} {
		var got []string
		for _, on := range []cleanup.Occasion{cleanup.OnPod, cleanup.OnWorkflow} {
			for _, succeeded := range []bool{true, false} {
				if deletion, _ := cleanup.PodDeletion(&spec.PodGC{Strategy: strategy}, on, succeeded, expression.Vars{}); deletion != nil {
					got = append(got, fmt.Sprintf("%s:%t", on, succeeded))
				}
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q deletes on %v, want %s", strategy, got, want)
		}
	}
}

func TestAnInvalidDelayIsNoReasonToKeepThePod(t *testing.T) {
	gc := &spec.PodGC{Strategy: "OnPodCompletion", DeleteDelayDuration: "soon"}
	if deletion, err := cleanup.PodDeletion(gc, cleanup.OnPod, true, expression.Vars{}); deletion == nil || err == nil {
		t.Errorf("got %v, %v", deletion, err)
	}
}

func TestExpiry(t *testing.T) {
	end := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	ttl := &spec.TTLStrategy{SecondsAfterCompletion: new(int32(60)), SecondsAfterSuccess: new(int32(1))}
	for phase, want := range map[landfallv1.Phase]time.Time{status.Running: {}, status.Succeeded: end.Add(time.Second), status.Errored: end.Add(time.Minute)} {
		if got := cleanup.Expiry(ttl, &landfallv1.Workflow{Phase: phase, FinishedAt: timestamppb.New(end)}); !got.Equal(want) {
			t.Errorf("a workflow that is %v expires at %v", phase, got)
		}
	}
}
