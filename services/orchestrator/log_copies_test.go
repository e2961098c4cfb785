package orchestrator_test

import (
	"encoding/json"
	"strings"
	"testing"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// killStep ends a workflow's only step as the collector does when it has archived the log in the executor's
// stead. It returns the key of the collector's copy.
func (f *fixture) killStep(fields string) (key string) {
	f.t.Helper()
	f.check(json.Unmarshal([]byte(`{"artifactRepository": {"archiveLogs": true, "s3": {"endpoint": "e", "bucket": "b"}}}`), &f.config))
	f.restart()
	f.submit(manifest("name: killed", fields, maker("main", "serviceAccountName: uploader,", "")))
	order := f.launch()
	definition, key := order.GetLaunch().LogArtifacts["main"].Definition, order.RunUid+"/attempt/main.log"
	snapshot := ending(order, landfallv1.Cause_CAUSE_OOM_KILLED)
	snapshot.GetEnding().Outputs = &landfallv1.Values{Artifacts: []*landfallv1.Artifact{
		{Name: "main-logs", Definition: strings.TrimSuffix(definition, "}") + `,"landfall":{"key":"` + key + `"}}`},
	}}
	f.report(snapshot, snapshot)
	f.wantEnd("killed", landfallv1.Phase_PHASE_FAILED)
	return key
}

func (f *fixture) wantLogCopy(key string) *podmanagerv1.Order {
	f.t.Helper()
	order := f.launch()
	launch := order.GetLaunch()
	in, out := launch.InputArtifacts[0].Definition, launch.OutputArtifacts[0].Definition
	if !strings.Contains(in, `"landfall":{"key":"`+key) || !strings.Contains(out, `"key":"killed/killed/main.log"`) || strings.Contains(out, `"landfall"`) ||
		!strings.Contains(string(launch.Pod), `"serviceAccountName":"uploader"`) || len(launch.LogArtifacts) > 0 {
		f.t.Fatalf("the helper is %v", launch)
	}
	return order
}

func TestTheLogOfAKilledStepReachesItsRepositoryEvenIfItsWorkflowIsDeleted(t *testing.T) {
	plain := newFixture(t)
	key := plain.killStep("")
	f := newStoreFixture(plain)
	helper := f.wantLogCopy(key)
	f.remove("killed")
	f.wantFreed()

	f.succeed(helper)
	left, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace})
	if f.check(err); len(left.Workflows) != 1 {
		t.Fatalf("the workflows are %v", left)
	}
	f.remove(left.Workflows[0].Name)
	f.wantFreed(key)
}

func TestArtifactGCDeletesTheLogOfAKilledStepFromItsRepository(t *testing.T) {
	f := newFixture(t)
	key := f.killStep("artifactGC: {strategy: OnWorkflowDeletion},")
	f.succeed(f.wantLogCopy(key))
	f.delete("killed")
	f.wantChore("main-logs")
}

func TestALogThatGoesAtItsWorkflowsEndIsNotCopied(t *testing.T) {
	plain := newFixture(t)
	key := plain.killStep("artifactGC: {strategy: OnWorkflowCompletion},")
	f := newStoreFixture(plain)
	left, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{Namespace: namespace})
	if f.check(err); len(left.Workflows) != 1 {
		t.Errorf("the workflows are %v", left)
	}
	f.remove("killed")
	f.wantFreed(key)
}
