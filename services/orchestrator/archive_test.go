package orchestrator_test

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

func newArchivingFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.check(json.Unmarshal([]byte(`{"persistence": {"archive": true, "archiveLabelSelector": {"matchExpressions": [{"key": "scratch", "operator": "DoesNotExist"}]}}}`), &f.config))
	f.restart()
	return f
}

// runToFailure runs a workflow of two steps, of which the second fails.
func (f *fixture) runToFailure(metadata, fields string) *landfallv1.Workflow {
	f.t.Helper()
	workflow := f.submit(manifest(metadata, fields, `{name: main, steps: [[{name: first, template: pod}], [{name: second, template: pod}]]}`))
	f.succeed(f.launch())
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	return workflow
}

func (f *fixture) deleteNamed(name string) error {
	_, err := f.DeleteWorkflow(f.t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: name})
	return err
}

func (f *fixture) wantListed(request *landfallv1.ListWorkflowsRequest, want ...*landfallv1.Workflow) {
	f.t.Helper()
	request.CountRemaining = true
	page, err := f.ListWorkflows(f.t.Context(), request)
	f.check(err)
	if !slices.EqualFunc(page.Workflows, want, func(a, b *landfallv1.Workflow) bool { return a.Uid == b.Uid }) {
		f.t.Errorf("%v lists %v, want %v", request, page.Workflows, want)
	}
}

func TestARunThatOutlivesItsTTLLeavesTheListsAndCanStillBeRead(t *testing.T) {
	f := newArchivingFixture(t)
	watch, err := f.WatchWorkflows(t.Context(), &landfallv1.WatchWorkflowsRequest{Namespace: namespace})
	f.check(err)
	_, err = watch.Recv()
	f.check(err)
	old := f.runToFailure("name: job, labels: {team: data}", "ttlStrategy: {secondsAfterCompletion: 0},")
	for removed := false; !removed; {
		news, err := watch.Recv()
		f.check(err)
		removed = slices.ContainsFunc(news.Changes, func(c *landfallv1.WorkflowChange) bool { return c.Type == landfallv1.ChangeType_CHANGE_TYPE_REMOVED })
	}
	f.restart()
	got, err := f.GetWorkflow(t.Context(), &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: "job"})
	if f.check(err); got.Workflow.ArchivedAt == nil || len(got.Nodes) != 5 || len(f.pods.deleted) > 0 {
		t.Errorf("got %v, and %d runs were deleted", got, len(f.pods.deleted))
	}
	f.wantCode(f.deleteNamed("job"), codes.NotFound)
	f.wantCode(f.deleteNamed("@latest"), codes.NotFound)

	next := f.submit(loop("name: job, labels: {team: data}", 1))
	for _, selector := range []string{"", "team=data", "team in (data, web)", "team"} {
		f.wantListed(&landfallv1.ListWorkflowsRequest{LabelSelector: selector}, next)
		f.wantListed(&landfallv1.ListWorkflowsRequest{LabelSelector: selector, IncludeArchived: true, Namespace: namespace, NamePrefix: "jo"}, next, old)
		f.wantListed(&landfallv1.ListWorkflowsRequest{LabelSelector: selector, IncludeArchived: true, PageSize: 1}, next)
	}
	f.wantListed(&landfallv1.ListWorkflowsRequest{IncludeArchived: true, NameContains: old.Uid[:8]})
	for uid, want := range map[string]*landfallv1.Workflow{"": next, old.Uid: old} {
		got, err := f.GetWorkflow(t.Context(), &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: "job", Uid: uid})
		if f.check(err); got.Workflow.Uid != want.Uid {
			t.Errorf("with the UID %q, got %v", uid, got.Workflow)
		}
	}
	_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: "other", Name: "job", Uid: old.Uid, Purge: true})
	f.wantCode(err, codes.NotFound)
	_, err = f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "job", Uid: old.Uid, Purge: true})
	if f.check(err); receive(t, f.pods.deleted) != old.Uid {
		t.Error("another run was deleted")
	}
	f.wantListed(&landfallv1.ListWorkflowsRequest{IncludeArchived: true}, next)
}

func TestDeleteArchivesOnlyTheEndedRunsThatTheSelectorPicks(t *testing.T) {
	f := newArchivingFixture(t)
	kept := f.runToFailure("name: kept", "")
	f.runToFailure("name: unpicked, labels: {scratch: x}", "")
	f.runToFailure("name: landfall-cp-1, annotations: {landfall.io/copy-of: kept}", "")
	f.submit(loop("name: open", 1))
	for _, name := range []string{"kept", "unpicked", "landfall-cp-1", "open"} {
		f.check(f.deleteNamed(name))
	}
	f.wantListed(&landfallv1.ListWorkflowsRequest{})
	f.wantListed(&landfallv1.ListWorkflowsRequest{IncludeArchived: true}, kept)
}

// Otherwise a ttlStrategy or a history limit that outlasts the logs would fill the archive with runs that have none.
func TestTheCollectorIsToldOfAListedRunThatIsBoundForTheArchive(t *testing.T) {
	f := newArchivingFixture(t)
	picked, unpicked := f.runToFailure("name: picked", "").Uid, f.runToFailure("name: unpicked, labels: {scratch: x}", "").Uid
	archived := f.runToFailure("name: archived", "").Uid
	f.check(f.deleteNamed("archived"))
	ofCron := f.wantVerdict(f.slot(1, orchestratorv1.Overlap_OVERLAP_UNSPECIFIED), orchestratorv1.VerdictKind_VERDICT_KIND_STARTED).RunUid
	want := func(bound map[string]bool) {
		t.Helper()
		described, err := newStoreFixture(f).client().DescribeRuns(t.Context(), &orchestratorv1.DescribeRunsRequest{RunUids: slices.Collect(maps.Keys(bound))})
		f.check(err)
		for uid, want := range bound {
			if run := described.Runs[uid]; run == nil || run.ForArchive != want {
				t.Errorf("run %s is described as {%v}, want %t", uid, run, want)
			}
		}
	}
	want(map[string]bool{picked: true, unpicked: false, archived: true})
	f.config.Persistence.Archive = false
	f.restart()
	want(map[string]bool{picked: false, archived: true, ofCron: true})
}

func TestARunWithADamagedNodeCanBeArchived(t *testing.T) {
	f := newArchivingFixture(t)
	damaged := f.runToFailure("name: job", "")
	f.check(f.db.Write(t.Context(), func(tx *database.Tx) error {
		return tx.Exec(`UPDATE orchestrator_nodes SET record = $1 WHERE sequence = 1`, []byte{0xff})
	}))
	f.check(f.deleteNamed("job"))
	f.wantListed(&landfallv1.ListWorkflowsRequest{})
	f.wantListed(&landfallv1.ListWorkflowsRequest{IncludeArchived: true}, damaged)
}

func TestRetryBringsARunBackFromTheArchiveIfItsNameIsFree(t *testing.T) {
	f := newArchivingFixture(t)
	old := f.runToFailure("name: job, labels: {team: data}", "")
	f.check(f.deleteNamed("job"))
	f.submit(manifest("name: job", "", `{name: main, suspend: {}}`))
	retry := &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "job", Uid: old.Uid}
	_, err := f.RetryWorkflow(t.Context(), retry)
	f.wantCode(err, codes.AlreadyExists)

	again, err := f.ResubmitWorkflow(t.Context(), &landfallv1.ResubmitWorkflowRequest{Namespace: namespace, Name: "job", Uid: old.Uid})
	if f.check(err); f.launch().RunUid != again.Workflow.Uid {
		t.Error("the archived run was not the one resubmitted")
	}
	f.check(f.deleteNamed(again.Workflow.Name))
	f.check(f.deleteNamed("job"))
	_, err = f.RetryWorkflow(t.Context(), retry)
	f.check(err)
	f.succeed(f.launch())
	if ended := f.wantEnd("job", landfallv1.Phase_PHASE_SUCCEEDED); ended.ArchivedAt != nil {
		t.Errorf("got %v", ended)
	}
	f.wantListed(&landfallv1.ListWorkflowsRequest{LabelSelector: "team=data," + spec.LabelPhase + "=Succeeded"}, old)
}

func TestRetryDoesNotBuildOnVolumesThatWentWithTheArchiving(t *testing.T) {
	f := newArchivingFixture(t)
	f.runToFailure("name: job", "volumeClaimTemplates: [{metadata: {name: work}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],")
	f.check(f.deleteNamed("job"))
	_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "job"})
	f.wantCode(err, codes.FailedPrecondition)
	_, err = f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: "job", RestartSuccessful: true, NodeSelector: "displayName=first"})
	f.check(err)
	f.succeed(f.launch())
	f.succeed(f.launch())
	f.wantEnd("job", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestArchivingCollectsArtifactsOutsideTheOwnStoreOnly(t *testing.T) {
	f := newArchivingFixture(t)
	f.submit(strings.Replace(littering, "{name: late, path: /b}", "{name: late, path: /b, landfall: {key: late}}, {name: outside, path: /d, s3: {endpoint: store, bucket: b, key: k}}", 1))
	order := f.launch()
	snapshot := ending(order, landfallv1.Cause_CAUSE_UNSPECIFIED)
	snapshot.GetEnding().Outputs = &landfallv1.Values{Artifacts: order.GetLaunch().OutputArtifacts}
	f.report(snapshot)
	f.succeed(f.launch())
	f.succeed(f.wantChore("early"))
	f.deleteLitter()
	f.succeed(f.wantChore("outside"))
	own := newStoreFixture(f)
	own.wantFreed()
	_, err := f.DeleteWorkflow(t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: "litter", Purge: true})
	f.check(err)
	own.wantFreed("late")
}

// The sweep's own tests are the scheduler's, on a fake clock. This one runs its queries on PostgreSQL too.
func TestTheSweepFindsAnArchivedRunOnlyOnceItsTimeIsUp(t *testing.T) {
	f := newArchivingFixture(t)
	kept, deleted := f.runToFailure("name: kept", ""), f.runToFailure("name: deleted", "")
	f.runToFailure("name: listed", "")
	f.check(f.deleteNamed("deleted"))
	for range 2 {
		_, err := orchestratorv1.NewSlotServiceClient(f.conn).ArchiveRun(t.Context(), &orchestratorv1.ArchiveRunRequest{RunUid: kept.Uid, Keep: durationpb.New(time.Hour)})
		f.check(err)
	}
	tables, later := f.db.Read(t.Context()), time.Now().Add(2*time.Hour)
	early, earlyErr := store.KeptPast(tables, time.Now())
	late, lateErr := store.KeptPast(tables, later)
	expired, err := store.ArchivedEndedBefore(tables, later)
	f.check(errors.Join(earlyErr, lateErr, err))
	if len(early) > 0 || !slices.Equal(late, []string{kept.Uid}) || !slices.Equal(expired, []string{deleted.Uid}) {
		t.Errorf("got %q, %q and %q", early, late, expired)
	}
}
