package orchestrator_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type manyWatcher struct {
	*fixture

	stream  landfallv1.WorkflowService_WatchWorkflowsClient
	cursor  string
	pending []*landfallv1.WorkflowChange
}

func (f *fixture) watchMany(selector, cursor string) *manyWatcher {
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	f.t.Cleanup(cancel)
	stream, err := f.WatchWorkflows(ctx, &landfallv1.WatchWorkflowsRequest{Namespace: namespace, LabelSelector: selector, Cursor: cursor})
	f.check(err)
	return &manyWatcher{fixture: f, stream: stream}
}

// expect waits for some news, and fails on any of a workflow that is called "other".
func (w *manyWatcher) expect(want landfallv1.ChangeType, name string) {
	w.t.Helper()
	for {
		for len(w.pending) == 0 {
			message, err := w.stream.Recv()
			w.check(err)
			w.pending, w.cursor = message.Changes, message.Cursor
		}
		change := w.pending[0]
		if w.pending = w.pending[1:]; change.Workflow.Name == "other" {
			w.t.Fatalf("was sent %v", change)
		}
		if change.Type == want && change.Workflow.Name == name {
			return
		}
	}
}

const (
	added   = landfallv1.ChangeType_CHANGE_TYPE_ADDED
	changed = landfallv1.ChangeType_CHANGE_TYPE_CHANGED
	removed = landfallv1.ChangeType_CHANGE_TYPE_REMOVED
)

func TestWatchOfManyFollowsItsSelectorAndResumesAfterARestart(t *testing.T) {
	f := newFixture(t)
	f.submit(loop("name: first, labels: {app: a}", 1))
	first := f.launch()
	_, err := f.SubmitWorkflow(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: "elsewhere", Manifest: loop("name: other, labels: {app: a}", 1)})
	f.check(err)
	all, open := f.watchMany("app=a", ""), f.watchMany("app=a,"+spec.LabelCompleted+"!=true", "")
	all.expect(added, "first")
	open.expect(added, "first")

	f.submit(loop("name: other", 1))
	f.succeed(first)
	all.expect(changed, "first")
	open.expect(removed, "first")

	f.restart()
	_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "first"})
	f.check(err)
	f.submit(loop("name: second, labels: {app: a}", 1))
	resumed := f.watchMany("app=a", all.cursor)
	resumed.expect(removed, "first")
	resumed.expect(added, "second")
}

func TestWatchOfManyRefusesACursorThatItCannotHonour(t *testing.T) {
	f := newFixture(t)
	for cursor, want := range map[string]codes.Code{"2020-01-01T00:00:00Z": codes.OutOfRange, "soon": codes.InvalidArgument} {
		_, err := f.watchMany("", cursor).stream.Recv()
		f.wantCode(err, want)
	}
}

func TestWorkflowIsFoundByUIDOnlyInItsOwnNamespace(t *testing.T) {
	f := newFixture(t)
	uid := f.submit(loop("name: first", 1)).Uid
	located, err := f.LocateWorkflow(t.Context(), &landfallv1.LocateWorkflowRequest{Uid: uid})
	f.check(err)
	found, err := f.GetWorkflow(t.Context(), &landfallv1.GetWorkflowRequest{Namespace: located.Namespace, Uid: uid})
	if found.GetWorkflow().GetName() != "first" {
		t.Errorf("got %v, %v", found, err)
	}
	for _, request := range []*landfallv1.GetWorkflowRequest{
		{Namespace: "elsewhere", Uid: uid}, {Namespace: namespace, Name: "second", Uid: uid}, {Namespace: namespace, Name: "first", Uid: "\x00"},
	} {
		_, err := f.GetWorkflow(t.Context(), request)
		f.wantCode(err, codes.NotFound)
	}
}

func TestListSkipsCountsAndGivesLabels(t *testing.T) {
	f := newFixture(t)
	for _, metadata := range []string{"name: a-x, labels: {app: z}", "name: b-x, labels: {app: w}", "name: c-x, labels: {app: z}", "name: d"} {
		f.submit(loop(metadata, 1))
	}
	page, err := f.ListWorkflows(t.Context(), &landfallv1.ListWorkflowsRequest{NameContains: "-x", Skip: 1, PageSize: 1, CountRemaining: true, WithManifests: true})
	f.check(err)
	if got := page.Workflows[0]; got.Name != "b-x" || page.Remaining != 1 || page.Manifests[got.Uid] == "" {
		t.Errorf("got %v", page)
	}
	values, err := f.ListLabels(t.Context(), &landfallv1.ListLabelsRequest{Namespace: namespace, Key: "app"})
	if !slices.Equal(values.GetItems(), []string{"w", "z"}) {
		t.Errorf("got %v, %v", values, err)
	}
	keys, err := f.ListLabels(t.Context(), &landfallv1.ListLabelsRequest{LabelSelector: "app=w"})
	if !slices.Contains(keys.GetItems(), "app") {
		t.Errorf("got %v, %v", keys, err)
	}
}
