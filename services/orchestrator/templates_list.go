package orchestrator

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
)

// ListTemplates implements landfall.v1.TemplateService.
func (s *templateServer) ListTemplates(ctx context.Context, request *landfallv1.ListTemplatesRequest) (*landfallv1.ListTemplatesResponse, error) {
	size, err := pageSize(request.PageSize)
	if err := cmp.Or(err, checkScope(request.Namespace)); err != nil {
		return nil, err
	}
	// The extra one shows whether another page follows.
	filter := templates.Filter{Namespace: request.Namespace, AllNamespaces: request.AllNamespaces, Limit: size + 1}
	if filter.Labels, err = labels.Parse(request.LabelSelector); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "label_selector: %v", err)
	}
	filter.After.Namespace, filter.After.Name, _ = strings.Cut(request.PageToken, "/")
	if request.PageToken != "" && (checkScope(filter.After.Namespace) != nil || !filter.After.Possible()) {
		return nil, foreignToken(request.PageToken)
	}
	found, err := templates.List(s.db.Read(ctx), filter)
	response := &landfallv1.ListTemplatesResponse{Templates: found}
	if len(found) > size {
		response.Templates, response.NextPageToken = found[:size], found[size-1].Namespace+"/"+found[size-1].Name
	}
	return response, apierror.StoreFailure(err)
}

// ListTemplateRevisions implements landfall.v1.TemplateService.
func (s *templateServer) ListTemplateRevisions(ctx context.Context, request *landfallv1.ListTemplateRevisionsRequest,
) (*landfallv1.ListTemplateRevisionsResponse, error) {
	size, err := pageSize(request.PageSize)
	if err := cmp.Or(err, checkScope(request.Namespace)); err != nil {
		return nil, err
	}
	before := int64(math.MaxInt64)
	if request.PageToken != "" {
		if before, err = strconv.ParseInt(request.PageToken, 10, 64); err != nil {
			return nil, foreignToken(request.PageToken)
		}
	}
	key := templates.Key{Namespace: request.Namespace, Name: request.Name}
	found, err := templates.History(s.db.Read(ctx), key, before, size+1)
	if err == nil && len(found) == 0 {
		err = definition.ErrNotFound
	}
	response := &landfallv1.ListTemplateRevisionsResponse{Revisions: found}
	if len(found) > size {
		response.Revisions, response.NextPageToken = found[:size], strconv.FormatInt(found[size-1].Revision, 10)
	}
	return response, templateStatus(err, key)
}
