package orchestrator

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// ArchiveRun implements SlotService.
func (s *slotServer) ArchiveRun(ctx context.Context, request *orchestratorv1.ArchiveRunRequest) (*orchestratorv1.ArchiveRunResponse, error) {
	switch err := s.runner.Archive(ctx, request.RunUid, request.Retries, request.Keep.AsDuration()); {
	case errors.Is(err, store.ErrNotFound):
		return nil, noSuchUID(request.RunUid)
	case errors.As(err, &engine.Refusal{}):
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	default:
		return &orchestratorv1.ArchiveRunResponse{}, apierror.StoreFailure(err)
	}
}
