// Package slotapi serves SlotService, by which the scheduler starts the runs of cron slots and removes old ones.
package slotapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/overlap"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Server implements SlotService.
type Server struct {
	orchestratorv1.UnimplementedSlotServiceServer

	DB        *database.DB
	Runner    *runner.Runner
	Admission *admission.Controller
}

// StartSlot implements SlotService.
func (s *Server) StartSlot(ctx context.Context, request *orchestratorv1.StartSlotRequest) (*orchestratorv1.StartSlotResponse, error) {
	if request.GetSlot().GetCronUid() == "" || !request.GetSlot().GetInstant().IsValid() {
		return nil, status.Error(codes.InvalidArgument, "slot: a cron workflow's UID and an instant are required")
	}
	manifest := &spec.Workflow{}
	if err := json.Unmarshal(request.Manifest, manifest); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "manifest: %v", err)
	}
	def, problems, err := s.Admission.Resolve(ctx, manifest)
	if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	if problems.Refuse() {
		missed := overlap.Missed("its workflow was refused: " + problems.Error())
		return s.settle(ctx, request, func(*database.Tx, overlap.Cron) (*orchestratorv1.Verdict, error) { return missed, nil })
	}
	def.Workflow.Name = cmp.Or(manifest.Name, admission.GenerateName(manifest.GenerateName))
	submission, err := runner.NewSubmission(def, idempotency.Key{})
	if err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	submission.Slot, submission.Lane = request.Slot, request.Lane
	run, endSpan, err := s.Runner.Prepare(ctx, submission, request.Traceparent)
	if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	defer endSpan()
	return s.settle(ctx, request, func(tx *database.Tx, cron overlap.Cron) (*orchestratorv1.Verdict, error) {
		return s.start(tx, request, cron, run)
	})
}

// settle answers with the slot's stored verdict, or else decides and stores one, in one transaction.
// decide returns nil if the slot is to wait.
func (s *Server) settle(
	ctx context.Context, request *orchestratorv1.StartSlotRequest, decide func(*database.Tx, overlap.Cron) (*orchestratorv1.Verdict, error),
) (*orchestratorv1.StartSlotResponse, error) {
	var verdict *orchestratorv1.Verdict
	err := s.DB.Write(ctx, func(tx *database.Tx) error {
		cron, err := store.LockCron(tx, request.Slot.CronUid)
		if err != nil {
			return err
		}
		if verdict, err = store.Verdict(tx.Reader, request.Slot); err != nil || overlap.IsFinal(verdict, request) {
			return err
		}
		if verdict, err = decide(tx, cron); err != nil || verdict == nil {
			return err
		}
		verdict.Round, verdict.DecidedAt = request.Round, timestamppb.Now()
		if cron.Closed(request.Slot.Instant.AsTime()) {
			return nil
		}
		return store.SaveVerdict(tx, request.Slot, verdict)
	})
	return &orchestratorv1.StartSlotResponse{Verdict: verdict}, apierror.StoreFailure(err)
}

// start applies the overlap policy, and creates the run if that allows.
func (s *Server) start(tx *database.Tx, request *orchestratorv1.StartSlotRequest, cron overlap.Cron, created *runner.NewRun) (*orchestratorv1.Verdict, error) {
	var err error
	if request.Overlap != orchestratorv1.Overlap_OVERLAP_UNSPECIFIED {
		if cron.Open, err = store.OpenRuns(tx.Reader, request.Slot.CronUid, request.Lane); err != nil {
			return nil, err
		}
	}
	verdict, replaced := overlap.Decide(request, cron, time.Now())
	if verdict.GetKind() != orchestratorv1.VerdictKind_VERDICT_KIND_STARTED {
		return verdict, nil
	}
	workflow := created.Workflow()
	if err := s.Runner.Insert(tx, created); errors.Is(err, store.ErrExists) {
		return overlap.Missed("another workflow is named " + workflow.Name), nil
	} else if err != nil {
		return nil, err
	}
	verdict.RunName, verdict.RunUid = workflow.Name, workflow.Uid
	for _, run := range replaced {
		event := &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Terminate{Terminate: "replaced by " + workflow.Name}}
		if err := s.Runner.Inbox.Send(tx, run.UID, event); err != nil {
			return nil, err
		}
	}
	return verdict, nil
}

// PruneSlots implements SlotService.
func (s *Server) PruneSlots(ctx context.Context, request *orchestratorv1.PruneSlotsRequest) (*orchestratorv1.PruneSlotsResponse, error) {
	if !request.From.IsValid() || !request.Through.IsValid() {
		return nil, status.Error(codes.InvalidArgument, "from and through are required")
	}
	return &orchestratorv1.PruneSlotsResponse{}, apierror.StoreFailure(s.DB.Write(ctx, func(tx *database.Tx) error {
		return store.PruneVerdicts(tx, request.CronUid, request.From.AsTime(), request.Through.AsTime())
	}))
}

// ForgetCron implements SlotService. It closes the cron workflow to further slots before it deletes the runs.
func (s *Server) ForgetCron(ctx context.Context, request *orchestratorv1.ForgetCronRequest) (*orchestratorv1.ForgetCronResponse, error) {
	if err := s.DB.Write(ctx, func(tx *database.Tx) error { return store.ForgetCron(tx, request.CronUid) }); err != nil {
		return nil, apierror.StoreFailure(err)
	}
	uids, err := store.CronRuns(s.DB.Read(ctx), request.CronUid)
	err = cmp.Or(err, s.Runner.DeleteEach(ctx, uids, func(*landfallv1.Workflow) bool { return true }))
	return &orchestratorv1.ForgetCronResponse{}, apierror.StoreFailure(err)
}

// ArchiveRun implements SlotService.
func (s *Server) ArchiveRun(ctx context.Context, request *orchestratorv1.ArchiveRunRequest) (*orchestratorv1.ArchiveRunResponse, error) {
	switch err := s.Runner.ArchiveFor(ctx, request.RunUid, request.Retries, request.Keep.AsDuration()); {
	case errors.Is(err, store.ErrNotFound):
		return nil, status.Errorf(codes.NotFound, "workflow with UID %.80q not found", request.RunUid)
	case errors.As(err, &engine.Refusal{}):
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	default:
		return &orchestratorv1.ArchiveRunResponse{}, apierror.StoreFailure(err)
	}
}
