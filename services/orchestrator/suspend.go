package orchestrator

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
)

// SuspendWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) SuspendWorkflow(ctx context.Context, request *landfallv1.SuspendWorkflowRequest) (*landfallv1.SuspendWorkflowResponse, error) {
	workflow, err := s.command(ctx, request, request.IfRetries, "Suspend", (*engine.Run).Suspend)
	return &landfallv1.SuspendWorkflowResponse{Workflow: workflow}, err
}

// ResumeWorkflow implements landfall.v1.WorkflowService.
func (s *workflowServer) ResumeWorkflow(ctx context.Context, request *landfallv1.ResumeWorkflowRequest) (*landfallv1.ResumeWorkflowResponse, error) {
	selector, err := parseSelector(request.NodeSelector)
	if err != nil {
		return nil, err
	}
	workflow, err := s.command(ctx, request, request.IfRetries, "Resume", func(run *engine.Run, now time.Time) (engine.Changes, error) {
		if err := engine.CheckWaiting(run, selector, request.IfWaiting); err != nil {
			return engine.Changes{}, err
		}
		return run.Resume(now, selector)
	})
	return &landfallv1.ResumeWorkflowResponse{Workflow: workflow}, err
}

// SetNodes implements landfall.v1.WorkflowService.
func (s *workflowServer) SetNodes(ctx context.Context, request *landfallv1.SetNodesRequest) (*landfallv1.SetNodesResponse, error) {
	selector, err := parseSelector(request.NodeSelector)
	if err != nil {
		return nil, err
	}
	phases := []landfallv1.Phase{landfallv1.Phase_PHASE_UNSPECIFIED, landfallv1.Phase_PHASE_SUCCEEDED, landfallv1.Phase_PHASE_FAILED, landfallv1.Phase_PHASE_ERROR}
	switch {
	case selector.Empty():
		return nil, status.Error(codes.InvalidArgument, "node_selector: it is required")
	case !slices.Contains(phases, request.Phase):
		return nil, status.Error(codes.InvalidArgument, "phase: a node can be set to Succeeded, Failed or Error")
	}
	setting := engine.NodeUpdate{Selector: selector, Phase: request.Phase, Message: request.Message, Outputs: request.OutputParameters}
	workflow, err := s.command(ctx, request, request.IfRetries, "Update", func(run *engine.Run, now time.Time) (engine.Changes, error) {
		return run.SetNodes(now, setting)
	})
	return &landfallv1.SetNodesResponse{Workflow: workflow}, err
}

// command changes a run, unless the request was meant for another try of it.
func (s *Service) command(ctx context.Context, ref workflowRef, ifRetries *int32, action string, command runner.Command) (*landfallv1.Workflow, error) {
	run, err := s.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	workflow, err := s.runner.Do(ctx, run.Workflow.Uid, runner.Signed(ctx, action, func(run *engine.Run, now time.Time) (engine.Changes, error) {
		if err := engine.CheckRetries(run.Record().Workflow, ifRetries); err != nil {
			return engine.Changes{}, err
		}
		return command(run, now)
	}))
	return workflow, toStatus(err, ref)
}

func parseSelector(text string) (nodeselector.Selector, error) {
	selector, err := nodeselector.Parse(text)
	if err != nil {
		return selector, status.Errorf(codes.InvalidArgument, "node_selector: %v", err)
	}
	return selector, nil
}
