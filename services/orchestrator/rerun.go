package orchestrator

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// RetryWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) RetryWorkflow(ctx context.Context, request *landfallv1.RetryWorkflowRequest) (*landfallv1.RetryWorkflowResponse, error) {
	selector, err := parseSelector(request.NodeSelector)
	if err != nil {
		return nil, err
	}
	var restart *nodeselector.Selector
	if request.RestartSuccessful {
		if selector.Empty() {
			return nil, status.Error(codes.InvalidArgument, "node_selector: it must say which successful steps to restart")
		}
		restart = &selector
	}
	if slices.ContainsFunc(request.Parameters, func(p *landfallv1.Parameter) bool { return p.GetName() == "" }) {
		return nil, status.Error(codes.InvalidArgument, "parameters: each needs a name")
	}
	run, err := s.find(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := s.restrictRetry(ctx, run.Workflow.Uid, request); err != nil {
		return nil, err
	}
	workflow, err := s.runner.Retry(ctx, run.Workflow.Uid, request.IfRetries, restart, request.Parameters)
	return &landfallv1.RetryWorkflowResponse{Workflow: workflow}, toStatus(err, request)
}

// ResubmitWorkflow implements landfall.v1.WorkflowService. Stored templates are taken as they are now.
func (s *workflowServer) ResubmitWorkflow(ctx context.Context, request *landfallv1.ResubmitWorkflowRequest) (*landfallv1.ResubmitWorkflowResponse, error) {
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	key, err := idempotency.KeyOf(ctx, request)
	if err != nil {
		return nil, err
	}
	var p *definition.Resolved
	run, refusal := s.find(ctx, request)
	if refusal == nil {
		p, refusal = s.prepareSuccessor(ctx, request, run)
	}
	if refusal != nil {
		response, err := s.repeatOr(ctx, request.Namespace, key, refusal)
		return &landfallv1.ResubmitWorkflowResponse{Workflow: response.GetWorkflow()}, err
	}
	response, err := s.submit(ctx, p, key, run.Workflow.Uid, false)
	return &landfallv1.ResubmitWorkflowResponse{Workflow: response.GetWorkflow()}, err
}

// prepareSuccessor gives the program that a resubmission is to run, or a gRPC status.
func (s *Service) prepareSuccessor(ctx context.Context, request *landfallv1.ResubmitWorkflowRequest, run store.Run) (*definition.Resolved, error) {
	if err := engine.CheckRetries(run.Workflow, request.IfRetries); err != nil {
		return nil, toStatus(err, request)
	}
	if phase := run.Workflow.Phase; request.Memoized && phase != landfallv1.Phase_PHASE_FAILED && phase != landfallv1.Phase_PHASE_ERROR {
		return nil, status.Errorf(codes.FailedPrecondition, "only a workflow that ended badly can be resubmitted as memoized, and %q has not", run.Workflow.Name)
	}
	earlier, err := store.Program(s.db.Read(ctx), run.Workflow.Uid)
	if err != nil {
		return nil, toStatus(err, request)
	}
	options := &landfallv1.SubmitOptions{Parameters: request.Parameters, Priority: request.Priority}
	manifest := overrides.Apply(successor(*earlier.Workflow), options)
	manifest.Labels = identity.AsCreator(ctx, manifest.Labels)
	p, problems, err := s.resolve(ctx, manifest)
	if err != nil {
		return nil, toStatus(err, request)
	}
	if err := admit(p, problems, request.IfTemplateRevision); err != nil {
		return nil, err
	}
	if request.Memoized {
		var reusable engine.Reusable
		reusable, err = s.runner.Reusable(ctx, run.RunRecord)
		p.Inherited, p.InheritedValues = reusable.Steps, reusable.LargeValues
	}
	return p, toStatus(err, request)
}

// successor is the manifest of a new run of the same work.
func successor(manifest spec.Workflow) spec.Workflow {
	manifest.ObjectMeta = metav1.ObjectMeta{
		Namespace: manifest.Namespace, GenerateName: cmp.Or(manifest.GenerateName, manifest.Name+"-"), Annotations: manifest.Annotations,
		Labels: labels.Merge(manifest.Labels, map[string]string{spec.LabelResubmittedFrom: manifest.Name}),
	}
	manifest.Spec.Shutdown = ""
	return manifest
}
