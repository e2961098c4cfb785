// Package submit starts workflows for users and for events. It owns generated names and idempotency
// keys: a repeated request gets the workflow that it started before. Its errors are gRPC statuses.
package submit

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// maxNameTries is how many generated names may turn out to be taken.
const maxNameTries = 8

// Submitter starts workflows.
type Submitter struct {
	DB        *database.DB
	Runner    *runner.Runner
	Admission *admission.Controller
}

// Submit starts the workflow in a request's manifest.
func (s *Submitter) Submit(ctx context.Context, request *landfallv1.SubmitWorkflowRequest, key idempotency.Key) (*landfallv1.SubmitWorkflowResponse, error) {
	if len(request.PendingTemplates) > 0 && !request.DryRun {
		return nil, status.Error(codes.InvalidArgument, "pending_templates: they are only for a dry run")
	}
	admit, err := s.Admission.WithPending(request.PendingTemplates)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "pending_templates: %v", err)
	}
	document, problems := admission.LoadWorkflow(request.Manifest, spec.KindWorkflow, request.Namespace)
	if document == nil {
		return s.RepeatOr(ctx, request.Namespace, key, apierror.Refusal(problems))
	}
	manifest := overrides.Apply(*document.Workflow, request.Options)
	manifest.Labels = identity.AsCreator(ctx, manifest.Labels)
	identity.KeepOrigin(ctx, &manifest.ObjectMeta, metav1.ObjectMeta{})
	def, found, err := admit.Resolve(ctx, manifest)
	if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	if def != nil {
		if request.DryRun && request.Lint {
			found = def.Review()
		}
		found = append(def.UnusedParameters(overrides.ParameterNames(request.Options)), found...)
	}
	problems = append(problems, document.Locate(found)...)
	if refusal := Check(def, problems, request.IfTemplateRevision); refusal != nil {
		return s.RepeatOr(ctx, request.Namespace, key, refusal)
	}
	response, err := s.Start(ctx, def, key, "", request.DryRun)
	if err != nil {
		return nil, err
	}
	response.Warnings = apierror.Problems(problems)
	return response, nil
}

// Check returns why a definition must not run, or nil. If its template is no longer at the given revision, that
// is reported first, since the new revision may have caused the problems. The revision 0 means any.
func Check(def *definition.Resolved, problems spec.Problems, revision int64) error {
	switch based := def != nil && def.Base != nil; {
	case revision != 0 && based && def.Base.Revision != revision:
		return status.Errorf(codes.Aborted, "%s has changed: the request is for revision %d, but the newest is %d", def.Base.Ref, revision, def.Base.Revision)
	case problems.Refuse():
		return apierror.Refusal(problems)
	case revision != 0 && !based:
		return status.Error(codes.InvalidArgument, "if_template_revision: the workflow has no workflowTemplateRef")
	}
	return nil
}

// Start names a definition's workflow and starts it. source is the UID of the run that it resubmits, if any.
func (s *Submitter) Start(ctx context.Context, def *definition.Resolved, key idempotency.Key, source string, dryRun bool) (*landfallv1.SubmitWorkflowResponse, error) {
	manifest := def.Workflow
	if !dryRun && s.DB.Full() { // It might fit into the database, but could not run.
		return s.RepeatOr(ctx, manifest.Namespace, key, apierror.StoreFailure(database.ErrFull))
	}
	generated := manifest.Name == ""
	for try := 1; ; try++ {
		if generated {
			manifest.Name = admission.GenerateName(manifest.GenerateName)
		}
		submission, err := runner.NewSubmission(def, key)
		if err != nil {
			return nil, toStatus(err, manifest)
		}
		submission.Source = source
		response := &landfallv1.SubmitWorkflowResponse{Workflow: submission.Summary(), Manifest: string(submission.Manifest)}
		if dryRun {
			return response, nil
		}
		if response.Workflow, err = s.Runner.Create(ctx, submission); !errors.Is(err, store.ErrExists) {
			return response, toStatus(err, manifest)
		}
		if response, err = s.RepeatOr(ctx, manifest.Namespace, key, err); !errors.Is(err, store.ErrExists) {
			return response, err
		}
		if !generated || try == maxNameTries {
			return nil, toStatus(err, manifest)
		}
	}
}

// Repeated returns the workflow that the same request has started before, or nil if its key is unused.
// It rejects a key that came with other content.
func (s *Submitter) Repeated(ctx context.Context, namespace string, key idempotency.Key) (*landfallv1.Workflow, error) {
	if key.Text == "" {
		return nil, nil
	}
	workflow, digest, err := store.RunByKey(s.DB.Read(ctx), namespace, key.Text)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	return workflow, key.Check(digest, "workflow", workflow.Name)
}

// RepeatOr answers a request that cannot start a workflow. If its idempotency key has started one before,
// it gets that workflow, whatever has changed since. Otherwise it gets the refusal.
func (s *Submitter) RepeatOr(ctx context.Context, namespace string, key idempotency.Key, refusal error) (*landfallv1.SubmitWorkflowResponse, error) {
	workflow, err := s.Repeated(ctx, namespace, key)
	if err != nil {
		return nil, err
	}
	if workflow == nil {
		return nil, refusal
	}
	manifest, err := store.Manifest(s.DB.Read(ctx), workflow.Uid)
	return &landfallv1.SubmitWorkflowResponse{Workflow: workflow, Manifest: string(manifest)}, apierror.StoreFailure(err)
}

// toStatus gives an error from creating a run its gRPC code.
func toStatus(err error, manifest *spec.Workflow) error {
	switch {
	case errors.Is(err, store.ErrSourceGone):
		return status.Error(codes.NotFound, err.Error())
	case errors.Is(err, store.ErrKeyOfDeletedRun):
		return apierror.Deleted(codes.AlreadyExists, err.Error())
	case errors.Is(err, store.ErrExists):
		return status.Errorf(codes.AlreadyExists, "workflow %q already exists in namespace %q", manifest.Name, manifest.Namespace)
	default:
		return apierror.StoreFailure(err)
	}
}
