package orchestrator

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// workflowRef is any request that names one workflow.
type workflowRef interface {
	GetNamespace() string
	GetName() string
}

// find returns the run that a request names, or a gRPC status. If it gives a UID too, that must agree.
func (s *Service) find(ctx context.Context, ref workflowRef) (store.Run, error) {
	if err := apierror.CheckNamespace(ref.GetNamespace()); err != nil {
		return store.Run{}, err
	}
	if ref.GetName() == "" || strings.ContainsRune(ref.GetName(), 0) {
		return store.Run{}, status.Errorf(codes.InvalidArgument, "name: %q is not a workflow's name", ref.GetName())
	}
	run, err := store.RunByName(s.db.Read(ctx), ref.GetNamespace(), ref.GetName())
	if exact, ok := ref.(interface{ GetUid() string }); ok && err == nil && exact.GetUid() != "" && exact.GetUid() != run.Workflow.Uid {
		// An archived run may have the same name.
		return s.findUID(ctx, exact.GetUid(), func(w *landfallv1.Workflow) bool { return w.Namespace == ref.GetNamespace() && w.Name == ref.GetName() })
	}
	return run, toStatus(err, ref)
}

// toStatus gives an error from the store or the engine its gRPC code.
func toStatus(err error, ref workflowRef) error {
	switch {
	case errors.As(err, &engine.Refusal{}):
		return status.Error(codes.FailedPrecondition, err.Error())
	case errors.Is(err, archive.ErrVolumesGone):
		return status.Errorf(codes.FailedPrecondition, "workflow %q: %v", ref.GetName(), err)
	case errors.Is(err, store.ErrNameTaken):
		return status.Errorf(codes.AlreadyExists, "workflow %q: %v", ref.GetName(), err)
	case errors.Is(err, store.ErrArchived):
		return status.Errorf(codes.NotFound, "workflow %q: %v", ref.GetName(), err)
	case errors.Is(err, store.ErrNotFound):
		return status.Errorf(codes.NotFound, "workflow %q not found in namespace %q", ref.GetName(), ref.GetNamespace())
	case errors.Is(err, store.ErrSourceGone):
		return status.Error(codes.NotFound, err.Error())
	case errors.Is(err, store.ErrSpent):
		return apierror.Deleted(codes.AlreadyExists, err.Error())
	case errors.Is(err, store.ErrExists):
		return status.Errorf(codes.AlreadyExists, "workflow %q already exists in namespace %q", ref.GetName(), ref.GetNamespace())
	default:
		return apierror.StoreFailure(err)
	}
}
