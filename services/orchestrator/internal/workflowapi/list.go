package workflowapi

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/validate"
)

// maxListBytes ends a page early when summaries have large annotations.
const maxListBytes = 2 << 20

// ListWorkflows implements landfall.v1.WorkflowService.
func (s *Server) ListWorkflows(ctx context.Context, request *landfallv1.ListWorkflowsRequest) (*landfallv1.ListWorkflowsResponse, error) {
	filter, err := listFilter(request)
	if err != nil {
		return nil, err
	}
	limit := filter.Limit
	filter.Limit++ // the extra one shows whether another page follows
	response, size := &landfallv1.ListWorkflowsResponse{Cursor: changesCursor(time.Now()), Manifests: map[string]string{}}, 0
	workflows, err := store.List(s.DB.Read(ctx), filter)
	if err != nil {
		return nil, listFailure(err)
	}
	for i, workflow := range workflows {
		if i == limit || size > maxListBytes {
			last := store.PositionOf(workflows[i-1])
			response.NextPageToken, filter.After = fmt.Sprintf("%d.%s", last.CreatedAt, last.UID), &last
			break
		}
		if request.WithManifests {
			manifest, err := store.Manifest(s.DB.Read(ctx), workflow.Uid)
			if errors.Is(err, store.ErrNotFound) {
				continue // It has just been deleted.
			} else if err != nil {
				return nil, apierror.StoreFailure(err)
			}
			response.Manifests[workflow.Uid] = string(manifest)
		}
		size += proto.Size(workflow) + len(response.Manifests[workflow.Uid])
		response.Workflows = append(response.Workflows, workflow)
	}
	if request.CountRemaining && response.NextPageToken != "" {
		response.Remaining, err = store.Count(s.DB.Read(ctx), filter)
	}
	return response, apierror.StoreFailure(err)
}

// ListLabels implements landfall.v1.WorkflowService.
func (s *Server) ListLabels(ctx context.Context, request *landfallv1.ListLabelsRequest) (*landfallv1.ListLabelsResponse, error) {
	filter, err := listFilter(&landfallv1.ListWorkflowsRequest{Namespace: request.Namespace, LabelSelector: request.LabelSelector, IncludeArchived: request.IncludeArchived})
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(request.Key+request.PageToken, 0) {
		return nil, status.Error(codes.InvalidArgument, "key, page_token: must be text")
	}
	filter.Limit = validate.MaxPageSize + 1 // the extra one starts the next page
	items, err := store.Labels(s.DB.Read(ctx), filter, request.Key, request.PageToken)
	if len(items) > validate.MaxPageSize {
		return &landfallv1.ListLabelsResponse{Items: items[:validate.MaxPageSize], NextPageToken: items[validate.MaxPageSize]}, nil
	}
	return &landfallv1.ListLabelsResponse{Items: items}, listFailure(err)
}

func listFailure(err error) error {
	if errors.Is(err, store.ErrOperator) {
		return status.Errorf(codes.InvalidArgument, "label_selector: %v", err)
	}
	return apierror.StoreFailure(err)
}

func listFilter(request *landfallv1.ListWorkflowsRequest) (store.Filter, error) {
	filter := store.Filter{
		Namespace: request.Namespace, NamePrefix: request.NamePrefix, NameContains: request.NameContains, Skip: int(request.Skip),
		CreatedAfter: request.CreatedAfter, FinishedBefore: request.FinishedBefore, IncludeArchived: request.IncludeArchived,
	}
	if err := validate.Scope(request.Namespace); err != nil {
		return filter, err
	}
	if request.Skip < 0 {
		return filter, status.Error(codes.InvalidArgument, "skip: must not be negative")
	}
	if strings.ContainsRune(request.NamePrefix+request.NameContains, 0) {
		return filter, status.Error(codes.InvalidArgument, "name_prefix, name_contains: must be text")
	}
	var err error
	if filter.Limit, err = validate.PageSize(request.PageSize); err != nil {
		return filter, err
	}
	if filter.Labels, err = labels.ParseToRequirements(request.LabelSelector); err != nil {
		return filter, status.Errorf(codes.InvalidArgument, "label_selector: %v", err)
	}
	if request.PageToken != "" {
		number, uid, _ := strings.Cut(request.PageToken, ".")
		createdAt, err := strconv.ParseInt(number, 10, 64)
		if err != nil || uuid.Validate(uid) != nil {
			return filter, validate.TokenError(request.PageToken)
		}
		filter.After = &store.Position{CreatedAt: createdAt, UID: uid}
	}
	return filter, nil
}
