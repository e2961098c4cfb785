package orchestrator

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templates"
)

type templateServer struct {
	landfallv1.UnimplementedTemplateServiceServer
	*Service
}

// SaveTemplate implements landfall.v1.TemplateService.
func (s *templateServer) SaveTemplate(ctx context.Context, request *landfallv1.SaveTemplateRequest) (*landfallv1.SaveTemplateResponse, error) {
	document, warnings, err := s.checkTemplate(ctx, request)
	if err != nil {
		return nil, err
	}
	manifest := document.Workflow
	change := templates.Change{Mode: request.Mode, Draft: func(replaced metav1.ObjectMeta) *spec.Workflow {
		identity.KeepOrigin(ctx, &manifest.ObjectMeta, replaced)
		return manifest
	}}
	// Templates have no UID here, so a manifest with one is a cluster's, and so is its resourceVersion.
	if uid, resourceVersion := document.Version(); uid == "" {
		change.ResourceVersion = resourceVersion
	}
	if manifest.Name == "" {
		manifest.Name, change.Mode = generateName(manifest.GenerateName), landfallv1.SaveMode_SAVE_MODE_CREATE
	}
	key := templates.Key{Namespace: manifest.Namespace, Name: manifest.Name}
	response := &landfallv1.SaveTemplateResponse{Warnings: apierror.Problems(warnings)}
	if request.DryRun {
		next, _, err := templates.Rehearse(s.db.Read(ctx), key, change)
		response.Manifest = string(next.Manifest)
		return response, templateStatus(err, key)
	}
	var saved templates.Revision
	var added bool
	err = s.db.Write(ctx, func(tx *database.Tx) (err error) {
		saved, added, err = templates.Save(tx, key, change, time.Now())
		return err
	})
	if err == nil {
		response.Template, response.Unchanged = saved.Summary, !added
		response.Manifest, err = saved.Versioned()
	}
	return response, templateStatus(err, key)
}

func (s *templateServer) checkTemplate(ctx context.Context, request *landfallv1.SaveTemplateRequest) (*spec.Document, spec.Problems, error) {
	if err := checkScope(request.Namespace); err != nil {
		return nil, nil, err
	}
	if _, known := landfallv1.SaveMode_name[int32(request.Mode)]; !known {
		return nil, nil, status.Errorf(codes.InvalidArgument, "mode: %d is not a way to save", request.Mode)
	}
	document, problems := loadManifest(request.Manifest, definition.Ref{ClusterScope: request.Namespace == ""}.Kind(), request.Namespace)
	if document == nil {
		return nil, nil, apierror.Refusal(problems)
	}
	p, found, err := s.resolve(ctx, document.Workflow)
	if err != nil {
		return nil, nil, apierror.StoreFailure(err)
	}
	if p != nil && request.DryRun && request.Lint {
		found = p.Review()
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
func (s *templateServer) GetTemplate(ctx context.Context, request *landfallv1.GetTemplateRequest) (*landfallv1.GetTemplateResponse, error) {
	if err := checkScope(request.Namespace); err != nil {
		return nil, err
	}
	key := templates.Key{Namespace: request.Namespace, Name: request.Name}
	revision, err := templates.Get(s.db.Read(ctx), key, request.Revision)
	if errors.Is(err, definition.ErrNotFound) && request.Revision != 0 {
		return nil, status.Errorf(codes.NotFound, "there is no revision %d of %s", request.Revision, key)
	}
	response := &landfallv1.GetTemplateResponse{Template: revision.Summary, Manifest: string(revision.Manifest)}
	// A revision that is asked for by its number has no resourceVersion, so that saving it goes back to it.
	if err == nil && request.Revision == 0 {
		response.Manifest, err = revision.Versioned()
	}
	return response, templateStatus(err, key)
}

// DeleteTemplate implements landfall.v1.TemplateService.
func (s *templateServer) DeleteTemplate(ctx context.Context, request *landfallv1.DeleteTemplateRequest) (*landfallv1.DeleteTemplateResponse, error) {
	if err := checkScope(request.Namespace); err != nil {
		return nil, err
	}
	key := templates.Key{Namespace: request.Namespace, Name: request.Name}
	err := s.db.Write(ctx, func(tx *database.Tx) error { return templates.Delete(tx, key) })
	return &landfallv1.DeleteTemplateResponse{}, templateStatus(err, key)
}

// checkScope checks a namespace that may be empty, to mean the cluster.
func checkScope(namespace string) error {
	if namespace == "" {
		return nil
	}
	return apierror.CheckNamespace(namespace)
}

func templateStatus(err error, key templates.Key) error {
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
