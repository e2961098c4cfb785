// Package templateapi serves landfall.v1.TemplateService. It checks a template as it would a workflow, and
// has package templates store it.
package templateapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/validate"
)

// Server implements TemplateService.
type Server struct {
	landfallv1.UnimplementedTemplateServiceServer

	DB        *database.DB
	Admission *admission.Controller
}

// SaveTemplate implements landfall.v1.TemplateService.
func (s *Server) SaveTemplate(ctx context.Context, request *landfallv1.SaveTemplateRequest) (*landfallv1.SaveTemplateResponse, error) {
	document, warnings, err := s.checkTemplate(ctx, request)
	if err != nil {
		return nil, err
	}
	manifest := document.Workflow
	change := templates.Change{Mode: request.Mode, Draft: func(replaced metav1.ObjectMeta) *spec.Workflow {
		identity.KeepOrigin(ctx, &manifest.ObjectMeta, replaced)
		return manifest
	}}
	// Templates have no UID here, so a manifest with one comes from Kubernetes, and its resourceVersion is ignored.
	if uid, resourceVersion := document.Version(); uid == "" {
		change.ResourceVersion = resourceVersion
	}
	if manifest.Name == "" {
		manifest.Name, change.Mode = admission.GenerateName(manifest.GenerateName), landfallv1.SaveMode_SAVE_MODE_CREATE
	}
	key := templates.Key{Namespace: manifest.Namespace, Name: manifest.Name}
	response := &landfallv1.SaveTemplateResponse{Warnings: apierror.Problems(warnings)}
	if request.DryRun {
		next, newest, err := templates.DryRun(s.DB.Read(ctx), key, change)
		response.Manifest, response.Created, response.Unchanged = string(next.Manifest), newest.Manifest == nil, bytes.Equal(next.Manifest, newest.Manifest)
		return response, toStatus(err, key)
	}
	var saved templates.Revision
	var added bool
	err = s.DB.Write(ctx, func(tx *database.Tx) (err error) {
		saved, added, err = templates.Save(tx, key, change, time.Now())
		return err
	})
	if err == nil {
		response.Template, response.Unchanged = saved.Summary, !added
		response.Manifest, err = saved.Versioned()
	}
	return response, toStatus(err, key)
}

func (s *Server) checkTemplate(ctx context.Context, request *landfallv1.SaveTemplateRequest) (*spec.Document, spec.Problems, error) {
	if err := validate.Scope(request.Namespace); err != nil {
		return nil, nil, err
	}
	if _, known := landfallv1.SaveMode_name[int32(request.Mode)]; !known {
		return nil, nil, status.Errorf(codes.InvalidArgument, "mode: %d is not a way to save", request.Mode)
	}
	document, problems := admission.LoadWorkflow(request.Manifest, definition.Ref{ClusterScope: request.Namespace == ""}.Kind(), request.Namespace)
	if document == nil {
		return nil, nil, apierror.Refusal(problems)
	}
	def, found, err := s.Admission.Resolve(ctx, document.Workflow)
	if err != nil {
		return nil, nil, apierror.StoreFailure(err)
	}
	if def != nil && request.DryRun && request.Lint {
		found = def.Review()
	}
	if document.Workflow.Name == "" && request.Mode == landfallv1.SaveMode_SAVE_MODE_UPDATE {
		found = append(found, spec.Problem{Field: "metadata.name", Message: "is missing", Fix: "name the template to update"})
	}
	if problems = append(problems, document.Locate(found)...); problems.Refuse() {
		return nil, nil, apierror.Refusal(problems)
	}
	return document, problems, nil
}

// GetTemplate implements landfall.v1.TemplateService.
func (s *Server) GetTemplate(ctx context.Context, request *landfallv1.GetTemplateRequest) (*landfallv1.GetTemplateResponse, error) {
	if err := validate.Scope(request.Namespace); err != nil {
		return nil, err
	}
	key := templates.Key{Namespace: request.Namespace, Name: request.Name}
	revision, err := templates.Get(s.DB.Read(ctx), key, request.Revision)
	if errors.Is(err, definition.ErrNotFound) && request.Revision != 0 {
		return nil, status.Errorf(codes.NotFound, "there is no revision %d of %s", request.Revision, key)
	}
	response := &landfallv1.GetTemplateResponse{Template: revision.Summary, Manifest: string(revision.Manifest)}
	// A revision that is asked for by its number has no resourceVersion, so that saving it goes back to it.
	if err == nil && request.Revision == 0 {
		response.Manifest, err = revision.Versioned()
	}
	return response, toStatus(err, key)
}

// DeleteTemplate implements landfall.v1.TemplateService.
func (s *Server) DeleteTemplate(ctx context.Context, request *landfallv1.DeleteTemplateRequest) (*landfallv1.DeleteTemplateResponse, error) {
	if err := validate.Scope(request.Namespace); err != nil {
		return nil, err
	}
	key := templates.Key{Namespace: request.Namespace, Name: request.Name}
	err := s.DB.Write(ctx, func(tx *database.Tx) error { return templates.Delete(tx, key) })
	return &landfallv1.DeleteTemplateResponse{}, toStatus(err, key)
}

func toStatus(err error, key templates.Key) error {
	switch {
	case errors.Is(err, definition.ErrNotFound):
		return status.Errorf(codes.NotFound, "there is no %s", key)
	case errors.Is(err, templates.ErrExists):
		return status.Errorf(codes.AlreadyExists, "%s already exists", key)
	case errors.Is(err, templates.ErrConflict):
		return status.Errorf(codes.Aborted, "%v. Get that, and make the edit again", err)
	default:
		return apierror.StoreFailure(err)
	}
}

// ListTemplates implements landfall.v1.TemplateService.
func (s *Server) ListTemplates(ctx context.Context, request *landfallv1.ListTemplatesRequest) (*landfallv1.ListTemplatesResponse, error) {
	size, err := validate.PageSize(request.PageSize)
	if err := cmp.Or(err, validate.Scope(request.Namespace)); err != nil {
		return nil, err
	}
	// The extra one shows whether another page follows.
	filter := templates.Filter{Namespace: request.Namespace, AllNamespaces: request.AllNamespaces, Limit: size + 1}
	if filter.Labels, err = labels.Parse(request.LabelSelector); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "label_selector: %v", err)
	}
	filter.After.Namespace, filter.After.Name, _ = strings.Cut(request.PageToken, "/")
	if request.PageToken != "" && (validate.Scope(filter.After.Namespace) != nil || !filter.After.Valid()) {
		return nil, validate.TokenError(request.PageToken)
	}
	found, err := templates.List(s.DB.Read(ctx), filter)
	response := &landfallv1.ListTemplatesResponse{Templates: found}
	if len(found) > size {
		response.Templates, response.NextPageToken = found[:size], found[size-1].Namespace+"/"+found[size-1].Name
	}
	return response, apierror.StoreFailure(err)
}

// ListTemplateRevisions implements landfall.v1.TemplateService.
func (s *Server) ListTemplateRevisions(ctx context.Context, request *landfallv1.ListTemplateRevisionsRequest,
) (*landfallv1.ListTemplateRevisionsResponse, error) {
	size, err := validate.PageSize(request.PageSize)
	if err := cmp.Or(err, validate.Scope(request.Namespace)); err != nil {
		return nil, err
	}
	before := int64(math.MaxInt64)
	if request.PageToken != "" {
		if before, err = strconv.ParseInt(request.PageToken, 10, 64); err != nil {
			return nil, validate.TokenError(request.PageToken)
		}
	}
	key := templates.Key{Namespace: request.Namespace, Name: request.Name}
	found, err := templates.History(s.DB.Read(ctx), key, before, size+1)
	if err == nil && len(found) == 0 {
		err = definition.ErrNotFound
	}
	response := &landfallv1.ListTemplateRevisionsResponse{Revisions: found}
	if len(found) > size {
		response.Revisions, response.NextPageToken = found[:size], strconv.FormatInt(found[size-1].Revision, 10)
	}
	return response, toStatus(err, key)
}
