package orchestrator

import (
	"cmp"
	"context"
	"encoding/json"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

type slotServer struct {
	orchestratorv1.UnimplementedSlotServiceServer
	*Service
}

// StartSlot implements SlotService.
func (s *slotServer) StartSlot(ctx context.Context, request *orchestratorv1.StartSlotRequest) (*orchestratorv1.StartSlotResponse, error) {
	if request.GetSlot().GetCronUid() == "" || !request.GetSlot().GetInstant().IsValid() {
		return nil, status.Error(codes.InvalidArgument, "slot: a cron workflow's UID and an instant are required")
	}
	manifest := &spec.Workflow{}
	if err := json.Unmarshal(request.Manifest, manifest); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "manifest: %v", err)
	}
	p, problems, err := s.resolve(ctx, manifest)
	if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	var submission runner.Submission
	var refusal string
	if problems.Refuse() {
		refusal = "its workflow was refused: " + problems.Error()
	} else {
		p.Workflow.Name = cmp.Or(manifest.Name, generateName(manifest.GenerateName))
		if submission, err = newSubmission(p, idempotency.Key{}); err != nil {
			return nil, status.Error(codes.Internal, err.Error())
		}
	}
	verdict, err := s.runner.StartSlot(ctx, request, submission, refusal)
	return &orchestratorv1.StartSlotResponse{Verdict: verdict}, apierror.StoreFailure(err)
}

// PruneSlots implements SlotService.
func (s *slotServer) PruneSlots(ctx context.Context, request *orchestratorv1.PruneSlotsRequest) (*orchestratorv1.PruneSlotsResponse, error) {
	if !request.From.IsValid() || !request.Through.IsValid() {
		return nil, status.Error(codes.InvalidArgument, "from and through are required")
	}
	return &orchestratorv1.PruneSlotsResponse{}, apierror.StoreFailure(s.db.Write(ctx, func(tx *database.Tx) error {
		return store.PruneVerdicts(tx, request.CronUid, request.From.AsTime(), request.Through.AsTime())
	}))
}

// ForgetCron implements SlotService.
func (s *slotServer) ForgetCron(ctx context.Context, request *orchestratorv1.ForgetCronRequest) (*orchestratorv1.ForgetCronResponse, error) {
	return &orchestratorv1.ForgetCronResponse{}, apierror.StoreFailure(s.runner.ForgetCron(ctx, request.CronUid))
}
