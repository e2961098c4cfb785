package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// LocateWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) LocateWorkflow(ctx context.Context, request *landfallv1.LocateWorkflowRequest) (*landfallv1.LocateWorkflowResponse, error) {
	run, err := s.findUID(ctx, request.Uid, func(*landfallv1.Workflow) bool { return true })
	return &landfallv1.LocateWorkflowResponse{Namespace: run.GetWorkflow().GetNamespace()}, err
}

// resolveUID fills in the name of a request that gives a UID.
func (s *Service) resolveUID(ctx context.Context, request *landfallv1.GetWorkflowRequest) error {
	if request.Uid == "" {
		return nil
	}
	fits := func(w *landfallv1.Workflow) bool {
		return w.Namespace == request.Namespace && (request.Name == "" || request.Name == w.Name)
	}
	run, err := s.findUID(ctx, request.Uid, fits)
	if status.Code(err) == codes.NotFound && uuid.Validate(request.Uid) == nil {
		return s.explainAbsence(ctx, request.Uid, fits)
	}
	request.Name = run.GetWorkflow().GetName()
	return err
}

// explainAbsence tells a run that was deleted of late from one that is unknown.
func (s *Service) explainAbsence(ctx context.Context, uid string, fits func(*landfallv1.Workflow) bool) error {
	switch last, err := (store.Touch{UID: uid, Deleted: true}).Summary(s.db.Read(ctx)); {
	case err == nil && fits(last):
		return apierror.Deleted(codes.NotFound, fmt.Sprintf("workflow with UID %q not found: it has been deleted", uid))
	case err == nil || errors.Is(err, store.ErrNotFound):
		return noSuchUID(uid)
	default:
		return apierror.StoreFailure(err)
	}
}

func (s *Service) findUID(ctx context.Context, uid string, fits func(*landfallv1.Workflow) bool) (store.Run, error) {
	if uuid.Validate(uid) != nil {
		return store.Run{}, noSuchUID(uid)
	}
	run, err := store.RunByUID(s.db.Read(ctx), uid)
	if errors.Is(err, store.ErrNotFound) || err == nil && !fits(run.Workflow) {
		return store.Run{}, noSuchUID(uid)
	}
	return run, apierror.StoreFailure(err)
}

func noSuchUID(uid string) error {
	return status.Errorf(codes.NotFound, "workflow with UID %.80q not found", uid)
}

// ListLabels implements landfall.v1.WorkflowService.
func (s *workflowServer) ListLabels(ctx context.Context, request *landfallv1.ListLabelsRequest) (*landfallv1.ListLabelsResponse, error) {
	filter, err := listFilter(&landfallv1.ListWorkflowsRequest{Namespace: request.Namespace, LabelSelector: request.LabelSelector, IncludeArchived: request.IncludeArchived})
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(request.Key+request.PageToken, 0) {
		return nil, status.Error(codes.InvalidArgument, "key, page_token: must be text")
	}
	filter.Limit = maxPageSize + 1 // the extra one starts the next page
	items, err := store.Labels(s.db.Read(ctx), filter, request.Key, request.PageToken)
	if len(items) > maxPageSize {
		return &landfallv1.ListLabelsResponse{Items: items[:maxPageSize], NextPageToken: items[maxPageSize]}, nil
	}
	return &landfallv1.ListLabelsResponse{Items: items}, listFailure(err)
}
