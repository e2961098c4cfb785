package orchestrator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retention"
)

// cronUpload is mentioned by a cron workflow.
const cronUpload = "uploads/team/c0000000-0000-4000-8000-000000000000/f"

func (scheduler) ListArtifactKeys(context.Context, *schedulerv1.ListArtifactKeysRequest, ...grpc.CallOption) (*schedulerv1.ListArtifactKeysResponse, error) {
	return &schedulerv1.ListArtifactKeysResponse{Keys: []string{cronUpload}}, nil
}

// storeFixture plays the collector, on a clock that runs ahead.
type storeFixture struct {
	*fixture

	finder retention.Finder
	ahead  time.Duration
}

func newStoreFixture(f *fixture) *storeFixture {
	return &storeFixture{fixture: f, finder: retention.Finder{DB: f.db, Mentioned: func(context.Context) ([]string, error) { return nil, nil }}}
}

func (f *storeFixture) client() orchestratorv1.RetentionServiceClient {
	return orchestratorv1.NewRetentionServiceClient(f.conn)
}

// take lets two minutes pass, and returns all that is then offered for deletion.
func (f *storeFixture) take() (offered []*orchestratorv1.UnusedArtifact) {
	f.t.Helper()
	f.ahead += 2 * time.Minute
	for now := time.Now().Add(f.ahead); ; {
		unused, more, err := f.finder.TakeUnused(f.t.Context(), now)
		f.check(err)
		for _, a := range unused {
			offered = append(offered, &orchestratorv1.UnusedArtifact{Namespace: a.Namespace, Key: a.Key, Version: a.Version})
		}
		if !more {
			return offered
		}
	}
}

func (f *storeFixture) forget(artifacts []*orchestratorv1.UnusedArtifact) {
	f.t.Helper()
	_, err := f.client().ForgetArtifacts(f.t.Context(), &orchestratorv1.ForgetArtifactsRequest{Artifacts: artifacts})
	f.check(err)
}

func (f *storeFixture) wantKeys(artifacts []*orchestratorv1.UnusedArtifact, want ...string) {
	f.t.Helper()
	var got []string
	for _, artifact := range artifacts {
		got = append(got, artifact.Key)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.t.Fatalf("%q would be deleted, want %q", got, want)
	}
}

// wantFreed requires that exactly these keys go next.
func (f *storeFixture) wantFreed(want ...string) {
	f.t.Helper()
	offered := f.take()
	f.wantKeys(offered, want...)
	f.forget(offered)
}

func (f *storeFixture) exec(statements ...string) {
	f.t.Helper()
	for _, statement := range statements {
		f.check(f.db.Write(f.t.Context(), func(tx *database.Tx) error { return tx.Exec(statement) }))
	}
}

func (f *storeFixture) remove(names ...string) {
	f.t.Helper()
	for _, name := range names {
		_, err := f.DeleteWorkflow(f.t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: name})
		f.check(err)
	}
}

func (f *storeFixture) upload(key string, life time.Duration) {
	f.t.Helper()
	upload := &orchestratorv1.Upload{Namespace: namespace, Key: key, KeepUntil: timestamppb.New(time.Now().Add(life))}
	_, err := f.client().NoteUploads(f.t.Context(), &orchestratorv1.NoteUploadsRequest{Uploads: []*orchestratorv1.Upload{upload}})
	f.check(err)
}

// keysOf gives the keys of a launch's outputs and logs, by their names.
func (f *storeFixture) keysOf(order *podmanagerv1.Order) map[string]string {
	keys := map[string]string{}
	for _, output := range slices.AppendSeq(slices.Clone(order.GetLaunch().OutputArtifacts), maps.Values(order.GetLaunch().LogArtifacts)) {
		var artifact spec.Artifact
		f.check(json.Unmarshal([]byte(output.Definition), &artifact))
		keys[output.Name] = artifact.Key()
	}
	return keys
}

// store has the next launch succeed with its outputs, and returns their keys.
func (f *storeFixture) store() map[string]string {
	f.t.Helper()
	order := f.launch()
	snapshot := ending(order, landfallv1.Cause_CAUSE_UNSPECIFIED)
	snapshot.GetEnding().Outputs = &landfallv1.Values{Artifacts: order.GetLaunch().OutputArtifacts}
	f.report(snapshot)
	return f.keysOf(order)
}

// maker is a template with outputs.
func maker(name, fields, outputs string) string {
	return fmt.Sprintf(`{name: %s, %s container: {image: sh, command: [sh]}, outputs: {artifacts: [%s]}}`, name, fields, outputs)
}

// make runs a workflow of one step, and returns the keys of its outputs.
func (f *storeFixture) make(name, fields, outputs string) map[string]string {
	f.t.Helper()
	f.submit(manifest("name: "+name, fields, maker("main", "", outputs)))
	return f.store()
}

// waiter is a workflow that has yet to run a step.
func waiter(name, arguments string) string {
	return manifest("name: "+name, "suspend: true, arguments: {"+arguments+"},", `{name: main, steps: [[{name: a, template: pod}]]}`)
}

func reading(key string) string { return `artifacts: [{name: in, landfall: {key: "` + key + `"}}]` }
