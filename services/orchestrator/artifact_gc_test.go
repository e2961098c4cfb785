package orchestrator_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

var littering = manifest("name: litter", "artifactGC: {strategy: OnWorkflowDeletion},", `
  {name: main, steps: [[{name: write, template: write}], [{name: then, template: pod}]]},
  {name: write, container: {image: sh, command: [sh]}, archiveLocation: {gcs: {bucket: b, key: k}}, outputs: {artifacts: [
    {name: early, path: /a, artifactGC: {strategy: OnWorkflowCompletion}}, {name: late, path: /b}, {name: kept, path: /c, artifactGC: {strategy: Never}}]}}`)

// litter runs a workflow until it has stored its artifacts, and returns the launch of its last step.
func (f *fixture) litter() *podmanagerv1.Order {
	f.submit(littering)
	order := f.launch()
	snapshot := ending(order, landfallv1.Cause_CAUSE_UNSPECIFIED)
	snapshot.GetEnding().Outputs = &landfallv1.Values{Artifacts: order.GetLaunch().OutputArtifacts}
	f.report(snapshot)
	return f.launch()
}

func (f *fixture) deleteLitter() {
	f.t.Helper()
	_, err := f.DeleteWorkflow(f.t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "litter"})
	f.check(err)
}

// wantChore requires that the next launch deletes these artifacts, and stores none.
func (f *fixture) wantChore(want ...string) *podmanagerv1.Order {
	f.t.Helper()
	order := f.launch()
	var action spec.Template
	f.check(json.Unmarshal(order.GetLaunch().Action, &action))
	var got []string
	for _, artifact := range action.Chore.Delete {
		got = append(got, artifact.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) || len(order.GetLaunch().LogArtifacts) > 0 {
		f.t.Fatalf("the helper deletes %q, want %q: %v", got, want, order)
	}
	return order
}

func TestEachArtifactIsCollectedOnceWhenItsTimeComes(t *testing.T) {
	f := newFixture(t)
	f.succeed(f.litter())
	f.succeed(f.wantChore("early"))
	f.deleteLitter()
	f.wantChore("late")
}

func TestDeletingARunningWorkflowCollectsAllThatItHasStored(t *testing.T) {
	f := newFixture(t)
	f.litter()
	f.deleteLitter()
	f.wantChore("early", "late")
}

func TestAHelperWorkflowThatFailsIsVisibleAndDelaysNoWorkflow(t *testing.T) {
	f := newFixture(t)
	f.check(json.Unmarshal([]byte(`{"parallelism": 1, "namespaceParallelism": 1, "artifactRepository": {"archiveLogs": true}}`), &f.config))
	f.restart()
	running := f.litter()
	f.deleteLitter()
	f.report(ending(f.wantChore("early", "late"), landfallv1.Cause_CAUSE_EXIT_CODE), ending(running, landfallv1.Cause_CAUSE_CANCELLED))

	f.submit(loop("name: next", 1))
	order := f.launch()
	for len(order.GetLaunch().Action) > 0 { // On a slow machine, the helper's next try.
		order = f.launch()
	}
	f.succeed(order)
	f.wantEnd("next", landfallv1.Phase_PHASE_SUCCEEDED)
	listed, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace, LabelSelector: spec.LabelArtifactsOf + "=litter"})
	if f.check(err); len(listed.Workflows) != 1 || listed.Workflows[0].Phase != landfallv1.Phase_PHASE_RUNNING {
		t.Errorf("got %v", listed)
	}
}
