package orchestrator_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	started = orchestratorv1.VerdictKind_VERDICT_KIND_STARTED
	skipped = orchestratorv1.VerdictKind_VERDICT_KIND_SKIPPED
	missed  = orchestratorv1.VerdictKind_VERDICT_KIND_MISSED
)

type scheduler struct {
	endings chan *orchestratorv1.RunEnding
}

func (s scheduler) NoteEndings(_ context.Context, request *schedulerv1.NoteEndingsRequest, _ ...grpc.CallOption) (*schedulerv1.NoteEndingsResponse, error) {
	for _, ending := range request.Endings {
		s.endings <- ending
	}
	return &schedulerv1.NoteEndingsResponse{}, nil
}

func (f *fixture) slot(second int64, overlap orchestratorv1.Overlap) *orchestratorv1.StartSlotRequest {
	document, err := yaml.YAMLToJSON([]byte(loop(fmt.Sprintf("name: cron-%d, namespace: %s, labels: {%s: cron}", second, namespace, spec.LabelCronWorkflow), 1)))
	f.check(err)
	return &orchestratorv1.StartSlotRequest{
		Slot: &orchestratorv1.SlotKey{CronUid: "cron", Instant: &timestamppb.Timestamp{Seconds: second}}, Manifest: document, Overlap: overlap,
	}
}

func (f *fixture) wantVerdict(request *orchestratorv1.StartSlotRequest, want orchestratorv1.VerdictKind) *orchestratorv1.Verdict {
	f.t.Helper()
	response, err := orchestratorv1.NewSlotServiceClient(f.conn).StartSlot(f.t.Context(), request)
	f.check(err)
	if response.Verdict.GetKind() != want {
		f.t.Fatalf("slot %d got %v, want %v", request.Slot.Instant.Seconds, response.Verdict, want)
	}
	return response.Verdict
}

func (f *fixture) delete(name string) {
	f.t.Helper()
	_, err := f.DeleteWorkflow(f.t.Context(), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: name})
	f.check(err)
}

func TestReplaceEndsOnlyTheRunsOfEarlierSlots(t *testing.T) {
	f := newFixture(t)
	const replace = orchestratorv1.Overlap_OVERLAP_REPLACE
	first := f.wantVerdict(f.slot(60, replace), started)
	earlier := f.launch()
	f.restart()
	if again := f.wantVerdict(f.slot(60, replace), started); !proto.Equal(first, again) {
		t.Fatalf("first %v, then %v", first, again)
	}
	if replaced := f.wantVerdict(f.slot(180, replace), started).Replaced; len(replaced) != 1 || replaced[0].Seconds != 60 {
		t.Errorf("replaced %v", replaced)
	}
	f.wantVerdict(f.slot(180, replace), started)
	f.wantVerdict(f.slot(120, replace), skipped)
	if stopped := receive(t, f.pods.stopped); stopped != earlier.GetLaunch().AttemptId {
		t.Fatalf("%s was stopped", stopped)
	}
	f.report(ending(earlier, landfallv1.Cause_CAUSE_CANCELLED))
	if ended := receive(t, f.scheduler.endings); ended.Slot.Instant.Seconds != 60 || !strings.Contains(ended.Workflow.Message, "replaced by cron-180") {
		t.Errorf("the scheduler was told %v", ended)
	}
	f.succeed(f.launch())
	f.wantEnd("cron-180", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestForbidGoesByTheTrueStateOfRuns(t *testing.T) {
	f := newFixture(t)
	const forbid = orchestratorv1.Overlap_OVERLAP_FORBID
	f.wantVerdict(f.slot(1, forbid), started)
	f.wantVerdict(f.slot(2, forbid), skipped)
	patient := f.slot(3, forbid)
	patient.WaitUntil = timestamppb.New(time.Now().Add(time.Hour))
	f.wantVerdict(patient, orchestratorv1.VerdictKind_VERDICT_KIND_UNSPECIFIED)
	f.succeed(f.launch())
	f.wantVerdict(f.slot(2, forbid), skipped) // its verdict stands
	f.wantVerdict(patient, started)

	backfill := f.slot(2, forbid)
	backfill.Round, backfill.Lane = 1, "backfill"
	f.wantVerdict(backfill, started)
	f.delete("cron-3")
	f.wantVerdict(f.slot(4, forbid), started)
}

func TestASlotNeverRunsTwice(t *testing.T) {
	f := newFixture(t)
	slots := orchestratorv1.NewSlotServiceClient(f.conn)
	f.wantVerdict(f.slot(1, 0), started)
	f.delete("cron-1")
	if ended := receive(t, f.scheduler.endings); !ended.Deleted {
		t.Errorf("the scheduler was told %v", ended)
	}
	later := f.slot(1, 0)
	later.Round = 1
	f.wantVerdict(later, started) // the old verdict, with no new run
	_, err := slots.PruneSlots(t.Context(), &orchestratorv1.PruneSlotsRequest{CronUid: "cron", From: later.Slot.Instant, Through: later.Slot.Instant})
	f.check(err)
	f.wantVerdict(later, missed)
	if runs := f.list(&landfallv1.ListWorkflowsRequest{}); len(runs) != 0 {
		t.Fatalf("%v ran again", runs)
	}

	f.wantVerdict(f.slot(2, 0), started)
	_, err = slots.ForgetCron(t.Context(), &orchestratorv1.ForgetCronRequest{CronUid: "cron"})
	f.check(err)
	f.wantVerdict(f.slot(2, 0), missed)
	if runs := f.list(&landfallv1.ListWorkflowsRequest{}); len(runs) != 0 {
		t.Errorf("%v outlived the cron workflow", runs)
	}
}

func TestASlotThatCannotStartIsMissed(t *testing.T) {
	f := newFixture(t)
	late, taken, broken := f.slot(1, 0), f.slot(2, 0), f.slot(3, 0)
	late.Deadline = timestamppb.New(time.Now().Add(-time.Second))
	f.submit(loop("name: cron-2", 0))
	broken.Manifest = bytes.Replace(broken.Manifest, []byte(`"template":"pod"`), []byte(`"template":"none"`), 1)
	for want, request := range map[string]*orchestratorv1.StartSlotRequest{"deadline": late, "named cron-2": taken, "refused": broken} {
		if reason := f.wantVerdict(request, missed).Reason; !strings.Contains(reason, want) {
			t.Errorf("the reason %q lacks %q", reason, want)
		}
	}
}
