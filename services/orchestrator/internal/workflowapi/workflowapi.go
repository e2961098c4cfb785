// Package workflowapi serves landfall.v1.WorkflowService. Reads and watches go to the store, new
// workflows to package submit, and every other change to the runner.
package workflowapi

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/submit"
)

// Server implements WorkflowService.
type Server struct {
	landfallv1.UnimplementedWorkflowServiceServer

	DB        *database.DB
	Runner    *runner.Runner
	Admission *admission.Controller
	Submitter *submit.Submitter
}

// workflowRef is any request that names one workflow.
type workflowRef interface {
	GetNamespace() string
	GetName() string
}

// find returns the run that a request names, or a gRPC status. If it gives a UID too, that must agree.
func (s *Server) find(ctx context.Context, ref workflowRef) (store.Run, error) {
	if err := apierror.CheckNamespace(ref.GetNamespace()); err != nil {
		return store.Run{}, err
	}
	if ref.GetName() == "" || strings.ContainsRune(ref.GetName(), 0) {
		return store.Run{}, status.Errorf(codes.InvalidArgument, "name: %q is not a workflow's name", ref.GetName())
	}
	run, err := store.RunByName(s.DB.Read(ctx), ref.GetNamespace(), ref.GetName())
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
	default:
		return apierror.StoreFailure(err)
	}
}

func (s *Server) findUID(ctx context.Context, uid string, matches func(*landfallv1.Workflow) bool) (store.Run, error) {
	if uuid.Validate(uid) != nil {
		return store.Run{}, noSuchUID(uid)
	}
	run, err := store.RunByUID(s.DB.Read(ctx), uid)
	if errors.Is(err, store.ErrNotFound) || err == nil && !matches(run.Workflow) {
		return store.Run{}, noSuchUID(uid)
	}
	return run, apierror.StoreFailure(err)
}

func noSuchUID(uid string) error {
	return status.Errorf(codes.NotFound, "workflow with UID %.80q not found", uid)
}
