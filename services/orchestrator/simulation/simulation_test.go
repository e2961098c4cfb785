package simulation_test

import (
	"slices"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/simulation"
)

func TestLocksAndMemoizedResultsFollowTheVirtualClock(t *testing.T) {
	documents, problems := spec.Load("", []byte(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {generateName: wf-, namespace: team}, spec: {
  entrypoint: main, templates: [
  {name: main, steps: [[{name: a, template: work}, {name: b, template: work}], [{name: rest, template: rest}], [{name: c, template: work}]]},
  {name: rest, suspend: {duration: 2h}},
  {name: work, container: {image: sh, command: [echo]}, synchronization: {mutexes: [{name: m}]},
    memoize: {key: k, maxAge: 1h, cache: {configMap: {name: cache}}}}]}}`))
	if problems.Refuse() {
		t.Fatal(problems)
	}
	start := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	run, problems := simulation.New(t.Context(), simulation.Options{Workflow: documents[0].Workflow, Start: start})
	if run == nil {
		t.Fatal(problems)
	}
	var launched []string
	for !run.WakeAt().IsZero() {
		if err := run.AdvanceTo(t.Context(), run.WakeAt()); err != nil {
			t.Fatal(err)
		}
		for _, order := range run.Orders() {
			if launch := order.GetLaunch(); launch != nil {
				launched = append(launched, run.NodeOf(launch.AttemptId).Node.DisplayName)
				if err := run.End(t.Context(), launch, &orchestratorv1.Ending{Outputs: &landfallv1.Values{}}); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	// b waits for the mutex, and then finds the result of a. For c it is too old.
	if !slices.Equal(launched, []string{"a", "c"}) || run.Workflow().Phase != landfallv1.Phase_PHASE_SUCCEEDED || run.Now().Sub(start) != 2*time.Hour {
		t.Errorf("launched %v, and is %v after %s", launched, run.Workflow().Phase, run.Now().Sub(start))
	}
}
