package orchestrator

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// StopWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) StopWorkflow(ctx context.Context, request *landfallv1.StopWorkflowRequest) (*landfallv1.StopWorkflowResponse, error) {
	workflow, err := s.shutDown(ctx, request, request.IfRetries, "Stop", engine.Shutdown{Strategy: landfallv1.Shutdown_SHUTDOWN_STOP, Message: request.Message})
	return &landfallv1.StopWorkflowResponse{Workflow: workflow}, err
}

// TerminateWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) TerminateWorkflow(ctx context.Context, request *landfallv1.TerminateWorkflowRequest) (*landfallv1.TerminateWorkflowResponse, error) {
	workflow, err := s.shutDown(ctx, request, request.IfRetries, "Terminate", engine.Shutdown{Strategy: landfallv1.Shutdown_SHUTDOWN_TERMINATE})
	return &landfallv1.TerminateWorkflowResponse{Workflow: workflow}, err
}

// shutDown succeeds for a workflow that an earlier such request has ended, so that it may be repeated.
func (s *Service) shutDown(ctx context.Context, ref workflowRef, ifRetries *int32, action string, shutdown engine.Shutdown) (*landfallv1.Workflow, error) {
	workflow, err := s.command(ctx, ref, ifRetries, action, func(run *engine.Run, now time.Time) (engine.Changes, error) {
		return run.Apply(now, shutdown), nil
	})
	if err != nil {
		return nil, err
	}
	if workflow.Shutdown == landfallv1.Shutdown_SHUTDOWN_UNSPECIFIED {
		return nil, status.Errorf(codes.FailedPrecondition, "workflow %q has already ended", workflow.Name)
	}
	return workflow, nil
}

// DeleteWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) DeleteWorkflow(ctx context.Context, request *landfallv1.DeleteWorkflowRequest) (*landfallv1.DeleteWorkflowResponse, error) {
	run, err := s.find(ctx, request)
	if err != nil {
		return nil, err
	}
	remove := s.runner.Delete
	if request.Purge {
		remove = s.runner.Purge
	}
	return &landfallv1.DeleteWorkflowResponse{}, toStatus(remove(ctx, run.Workflow.Uid, request.IfRetries), request)
}
