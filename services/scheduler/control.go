package scheduler

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// SuspendCron implements landfall.v1.CronService.
func (s *cronServer) SuspendCron(ctx context.Context, request *landfallv1.SuspendCronRequest) (*landfallv1.SuspendCronResponse, error) {
	cron, err := s.setSuspend(ctx, request, true)
	return &landfallv1.SuspendCronResponse{Cron: cron}, err
}

// ResumeCron implements landfall.v1.CronService.
func (s *cronServer) ResumeCron(ctx context.Context, request *landfallv1.ResumeCronRequest) (*landfallv1.ResumeCronResponse, error) {
	cron, err := s.setSuspend(ctx, request, false)
	return &landfallv1.ResumeCronResponse{Cron: cron}, err
}

func (s *Service) setSuspend(ctx context.Context, ref cronRef, suspend bool) (*landfallv1.Cron, error) {
	err := s.changeNamed(ctx, ref, func(t *turn) error {
		if t.Manifest.Spec.Suspend == suspend {
			return nil
		}
		manifest := *t.Manifest
		manifest.Spec.Suspend = suspend
		return t.edit(&manifest)
	})
	if err != nil {
		return nil, err
	}
	return s.get(ctx, ref)
}

// DeleteCron implements landfall.v1.CronService.
func (s *cronServer) DeleteCron(ctx context.Context, request *landfallv1.DeleteCronRequest) (*landfallv1.DeleteCronResponse, error) {
	return &landfallv1.DeleteCronResponse{}, s.changeNamed(ctx, request, func(t *turn) error {
		t.tx.MakesRoom()
		t.Record.Deleted = true
		return store.FreeName(t.tx, t.uid)
	})
}

// cronRef is anything that names one cron workflow.
type cronRef interface {
	GetNamespace() string
	GetName() string
}

// find returns the cron workflow that a request names, or a gRPC status.
func (s *Service) find(ctx context.Context, ref cronRef) (store.Cron, error) {
	if err := apierror.CheckNamespace(ref.GetNamespace()); err != nil {
		return store.Cron{}, err
	}
	if ref.GetName() == "" || strings.ContainsRune(ref.GetName(), 0) {
		return store.Cron{}, status.Errorf(codes.InvalidArgument, "name: %q is not a cron workflow's name", ref.GetName())
	}
	cron, err := store.ByName(s.db.Read(ctx), ref.GetNamespace(), ref.GetName())
	return cron, toStatus(err, ref)
}

func (s *Service) changeNamed(ctx context.Context, ref cronRef, change func(*turn) error) error {
	cron, err := s.find(ctx, ref)
	if err != nil {
		return err
	}
	return toStatus(s.change(ctx, cron, change), ref)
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
