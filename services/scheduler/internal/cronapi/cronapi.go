// Package cronapi serves landfall.v1.CronService. It checks requests, reads from the store, and
// leaves every change to the reconciler.
package cronapi

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/reconciler"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// Server implements landfall.v1.CronService.
type Server struct {
	landfallv1.UnimplementedCronServiceServer

	DB         *database.DB
	Reconciler *reconciler.Reconciler
	// Workflows is the orchestrator, which checks the workflow inside a manifest.
	Workflows landfallv1.WorkflowServiceClient
}

// cronRef is anything that names one cron workflow.
type cronRef interface {
	GetNamespace() string
	GetName() string
}

// find returns the cron workflow that a request names, or a gRPC status.
func (s *Server) find(ctx context.Context, ref cronRef) (store.Cron, error) {
	if err := apierror.CheckNamespace(ref.GetNamespace()); err != nil {
		return store.Cron{}, err
	}
	if ref.GetName() == "" || strings.ContainsRune(ref.GetName(), 0) {
		return store.Cron{}, status.Errorf(codes.InvalidArgument, "name: %q is not a cron workflow's name", ref.GetName())
	}
	cron, err := store.ByName(s.DB.Read(ctx), ref.GetNamespace(), ref.GetName())
	return cron, toStatus(err, ref)
}

func (s *Server) update(ctx context.Context, ref cronRef, change func(*reconciler.Tx) error) error {
	cron, err := s.find(ctx, ref)
	if err != nil {
		return err
	}
	return toStatus(s.Reconciler.Update(ctx, cron, change), ref)
}

// toStatus gives an error from the store its gRPC code.
func toStatus(err error, ref cronRef) error {
	switch _, isStatus := status.FromError(err); {
	case isStatus:
		return err
	case errors.Is(err, store.ErrNotFound):
		return status.Errorf(codes.NotFound, "cron workflow %q not found in namespace %q", ref.GetName(), ref.GetNamespace())
	case errors.Is(err, store.ErrExists):
		return status.Errorf(codes.AlreadyExists, "cron workflow %q already exists in namespace %q", ref.GetName(), ref.GetNamespace())
	default:
		return apierror.StoreFailure(err)
	}
}
