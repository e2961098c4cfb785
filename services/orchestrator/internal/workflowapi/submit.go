package workflowapi

import (
	"cmp"
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/submit"
)

// SubmitWorkflow implements landfall.v1.WorkflowService.
func (s *Server) SubmitWorkflow(ctx context.Context, request *landfallv1.SubmitWorkflowRequest) (*landfallv1.SubmitWorkflowResponse, error) {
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
	return s.Submitter.Submit(ctx, request, key)
}

// ResubmitWorkflow implements landfall.v1.WorkflowService. Stored templates are taken as they are now.
func (s *Server) ResubmitWorkflow(ctx context.Context, request *landfallv1.ResubmitWorkflowRequest) (*landfallv1.ResubmitWorkflowResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	key, err := idempotency.KeyOf(ctx, request)
	if err != nil {
		return nil, err
	}
	var def *definition.Resolved
	run, refusal := s.find(ctx, request)
	if refusal == nil {
		def, refusal = s.prepareResubmission(ctx, request, run)
	}
	if refusal != nil {
		response, err := s.Submitter.RepeatOr(ctx, request.Namespace, key, refusal)
		return &landfallv1.ResubmitWorkflowResponse{Workflow: response.GetWorkflow()}, err
	}
	response, err := s.Submitter.Start(ctx, def, key, run.Workflow.Uid, false)
	return &landfallv1.ResubmitWorkflowResponse{Workflow: response.GetWorkflow()}, err
}

// prepareResubmission returns the definition that a resubmission is to run, or a gRPC status.
func (s *Server) prepareResubmission(ctx context.Context, request *landfallv1.ResubmitWorkflowRequest, run store.Run) (*definition.Resolved, error) {
	if err := engine.CheckRetries(run.Workflow, request.IfRetries); err != nil {
		return nil, toStatus(err, request)
	}
	if phase := run.Workflow.Phase; request.Memoized && phase != landfallv1.Phase_PHASE_FAILED && phase != landfallv1.Phase_PHASE_ERROR {
		return nil, status.Errorf(codes.FailedPrecondition, "only a workflow that ended badly can be resubmitted as memoized, and %q has not", run.Workflow.Name)
	}
	earlier, err := store.Definition(s.DB.Read(ctx), run.Workflow.Uid)
	if err != nil {
		return nil, toStatus(err, request)
	}
	options := &landfallv1.SubmitOptions{Parameters: request.Parameters, Priority: request.Priority}
	manifest := overrides.Apply(resubmitted(*earlier.Workflow), options)
	manifest.Labels = identity.AsCreator(ctx, manifest.Labels)
	def, problems, err := s.Admission.Resolve(ctx, manifest)
	if err != nil {
		return nil, toStatus(err, request)
	}
	if err := submit.Check(def, problems, request.IfTemplateRevision); err != nil {
		return nil, err
	}
	if request.Memoized {
		var reusable reuse.Results
		reusable, err = s.Runner.Reusable(ctx, run.RunRecord)
		def.Inherited, def.InheritedValues = reusable.Steps, reusable.LargeValues
	}
	return def, toStatus(err, request)
}

// resubmitted returns the manifest of a new run of the same work.
func resubmitted(manifest spec.Workflow) spec.Workflow {
	manifest.ObjectMeta = metav1.ObjectMeta{
		Namespace: manifest.Namespace, GenerateName: cmp.Or(manifest.GenerateName, manifest.Name+"-"), Annotations: manifest.Annotations,
		Labels: labels.Merge(manifest.Labels, map[string]string{spec.LabelResubmittedFrom: manifest.Name}),
	}
	manifest.Spec.Shutdown = ""
	return manifest
}
