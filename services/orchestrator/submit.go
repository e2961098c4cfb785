package orchestrator

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	k8srand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	generatedSuffix = 5
	// namingTries is how many generated names may turn out to be taken.
	namingTries = 8
)

// SubmitWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) SubmitWorkflow(ctx context.Context, request *landfallv1.SubmitWorkflowRequest) (*landfallv1.SubmitWorkflowResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	key, err := idempotency.KeyOf(ctx, request)
	if err != nil {
		return nil, err
	}
	if request.DryRun {
		key = idempotency.Key{} // It starts nothing, so it repeats nothing.
	}
	return s.submitManifest(ctx, request, key)
}

func (s *Service) submitManifest(ctx context.Context, request *landfallv1.SubmitWorkflowRequest, key idempotency.Key) (*landfallv1.SubmitWorkflowResponse, error) {
	p, problems, err := s.prepare(ctx, request)
	if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	if refusal := admit(p, problems, request.IfTemplateRevision); refusal != nil {
		return s.repeatOr(ctx, request.Namespace, key, refusal)
	}
	response, err := s.submit(ctx, p, key, "", request.DryRun)
	if err != nil {
		return nil, err
	}
	response.Warnings = apierror.Problems(problems)
	return response, nil
}

// admit says why a program must not run, if it must not. A revision of its base that has moved on
// comes first, since the problems may be that revision's. The revision 0 means any.
func admit(p *definition.Resolved, problems spec.Problems, revision int64) error {
	switch based := p != nil && p.Base != nil; {
	case revision != 0 && based && p.Base.Revision != revision:
		return status.Errorf(codes.Aborted, "%s has changed: the request is for revision %d, but the newest is %d", p.Base.Ref, revision, p.Base.Revision)
	case problems.Refuse():
		return apierror.Refusal(problems)
	case revision != 0 && !based:
		return status.Error(codes.InvalidArgument, "if_template_revision: the workflow has no workflowTemplateRef")
	}
	return nil
}

// submit names a program's workflow and starts it. source is the UID of the run that it resubmits, if any. The error is a gRPC status.
func (s *Service) submit(ctx context.Context, p *definition.Resolved, key idempotency.Key, source string, dryRun bool) (*landfallv1.SubmitWorkflowResponse, error) {
	manifest := p.Workflow
	if !dryRun && s.db.Full() { // It might fit into the database, but could not run.
		return s.repeatOr(ctx, manifest.Namespace, key, apierror.StoreFailure(database.ErrFull))
	}
	generated := manifest.Name == ""
	for try := 1; ; try++ {
		if generated {
			manifest.Name = generateName(manifest.GenerateName)
		}
		submission, err := newSubmission(p, key)
		if err != nil {
			return nil, toStatus(err, manifest)
		}
		submission.Source = source
		response := &landfallv1.SubmitWorkflowResponse{Workflow: submission.Summary(), Manifest: string(submission.Manifest)}
		if dryRun {
			return response, nil
		}
		if response.Workflow, err = s.runner.Create(ctx, submission); !errors.Is(err, store.ErrExists) {
			return response, toStatus(err, manifest)
		}
		if response, err = s.repeatOr(ctx, manifest.Namespace, key, err); !errors.Is(err, store.ErrExists) {
			return response, err
		}
		if !generated || try == namingTries {
			return nil, toStatus(err, manifest)
		}
	}
}

// generateName adds a random suffix, and shortens the prefix to leave room for it as Kubernetes does.
func generateName(prefix string) string {
	return prefix[:min(len(prefix), validation.DNS1123LabelMaxLength-generatedSuffix)] + k8srand.String(generatedSuffix)
}

func newSubmission(p *definition.Resolved, key idempotency.Key) (runner.Submission, error) {
	manifest := p.Workflow
	// Version 7 starts with the time, which keeps the rows of recent runs together in every index.
	uid, err := uuid.NewV7()
	if err != nil {
		return runner.Submission{}, err
	}
	manifest.UID, manifest.CreationTimestamp = types.UID(uid.String()), metav1.NewTime(time.Now().Truncate(time.Microsecond))
	documents, err := store.Encode(p)
	return runner.Submission{Program: p, Origin: store.Origin{Documents: documents, Key: key}}, err
}
