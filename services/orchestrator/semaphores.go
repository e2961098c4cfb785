package orchestrator

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

type semaphoreServer struct {
	landfallv1.UnimplementedSemaphoreServiceServer
	*Service
}

// semaphoreRef is any request that names one semaphore.
type semaphoreRef interface {
	GetNamespace() string
	GetKey() string
}

// SetSemaphore implements landfall.v1.SemaphoreService.
func (s *semaphoreServer) SetSemaphore(ctx context.Context, request *landfallv1.SetSemaphoreRequest) (*landfallv1.SetSemaphoreResponse, error) {
	name, err := lockName(request)
	if err != nil {
		return nil, err
	}
	if request.Limit < 0 {
		return nil, status.Error(codes.InvalidArgument, "limit: it may not be negative")
	}
	if err := s.runner.SetLimit(ctx, name, request.Limit); err != nil {
		return nil, apierror.StoreFailure(err)
	}
	got, err := s.GetSemaphore(ctx, &landfallv1.GetSemaphoreRequest{Namespace: request.Namespace, Key: request.Key})
	return &landfallv1.SetSemaphoreResponse{Semaphore: got.GetSemaphore()}, err
}

// GetSemaphore implements landfall.v1.SemaphoreService.
func (s *semaphoreServer) GetSemaphore(ctx context.Context, request *landfallv1.GetSemaphoreRequest) (*landfallv1.GetSemaphoreResponse, error) {
	name, err := lockName(request)
	if err != nil {
		return nil, err
	}
	semaphore, err := store.KeptLock(s.db.Read(ctx), name)
	semaphore.Namespace, semaphore.Key = request.Namespace, request.Key
	return &landfallv1.GetSemaphoreResponse{Semaphore: semaphore}, semaphoreStatus(err, request)
}

// DeleteSemaphore implements landfall.v1.SemaphoreService.
func (s *semaphoreServer) DeleteSemaphore(ctx context.Context, request *landfallv1.DeleteSemaphoreRequest) (*landfallv1.DeleteSemaphoreResponse, error) {
	name, err := lockName(request)
	if err != nil {
		return nil, err
	}
	return &landfallv1.DeleteSemaphoreResponse{}, semaphoreStatus(s.runner.DeleteLimit(ctx, name), request)
}

func lockName(ref semaphoreRef) (string, error) {
	if err := apierror.CheckNamespace(ref.GetNamespace()); err != nil {
		return "", err
	}
	if ref.GetKey() == "" {
		return "", status.Error(codes.InvalidArgument, "key: it is required")
	}
	name := locks.Database(ref.GetNamespace(), ref.GetKey())
	if err := locks.CheckName(name); err != nil {
		return "", status.Errorf(codes.InvalidArgument, "key: %v", err)
	}
	return name, nil
}

func semaphoreStatus(err error, ref semaphoreRef) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return status.Errorf(codes.NotFound, "semaphore %q not found in namespace %q", ref.GetKey(), ref.GetNamespace())
	case errors.Is(err, runner.ErrInUse):
		return status.Errorf(codes.FailedPrecondition, "semaphore %q is held or waited for", ref.GetKey())
	default:
		return apierror.StoreFailure(err)
	}
}
