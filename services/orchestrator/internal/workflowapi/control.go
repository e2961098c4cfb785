package workflowapi

import (
	"context"
	"errors"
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
func (s *Server) SuspendWorkflow(ctx context.Context, request *landfallv1.SuspendWorkflowRequest) (*landfallv1.SuspendWorkflowResponse, error) {
	workflow, err := s.command(ctx, request, request.IfRetries, "Suspend", (*engine.Run).Suspend)
	return &landfallv1.SuspendWorkflowResponse{Workflow: workflow}, err
}

// ResumeWorkflow implements landfall.v1.WorkflowService.
func (s *Server) ResumeWorkflow(ctx context.Context, request *landfallv1.ResumeWorkflowRequest) (*landfallv1.ResumeWorkflowResponse, error) {
	selector, err := parseSelector(request.NodeSelector)
	if err != nil {
		return nil, err
	}
	workflow, err := s.command(ctx, request, request.IfRetries, "Resume", func(run *engine.Run, now time.Time) (engine.Changes, error) {
		if err := run.CheckWaiting(selector, request.IfWaiting); err != nil {
			return engine.Changes{}, err
		}
		return run.Resume(now, selector)
	})
	return &landfallv1.ResumeWorkflowResponse{Workflow: workflow}, err
}

// SetNodes implements landfall.v1.WorkflowService.
func (s *Server) SetNodes(ctx context.Context, request *landfallv1.SetNodesRequest) (*landfallv1.SetNodesResponse, error) {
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
	update := engine.NodeUpdate{Selector: selector, Phase: request.Phase, Message: request.Message, Outputs: request.OutputParameters}
	workflow, err := s.command(ctx, request, request.IfRetries, "Update", func(run *engine.Run, now time.Time) (engine.Changes, error) {
		return run.SetNodes(now, update)
	})
	return &landfallv1.SetNodesResponse{Workflow: workflow}, err
}

// StopWorkflow implements landfall.v1.WorkflowService.
func (s *Server) StopWorkflow(ctx context.Context, request *landfallv1.StopWorkflowRequest) (*landfallv1.StopWorkflowResponse, error) {
	workflow, err := s.shutDown(ctx, request, request.IfRetries, "Stop", engine.Shutdown{Strategy: landfallv1.Shutdown_SHUTDOWN_STOP, Message: request.Message})
	return &landfallv1.StopWorkflowResponse{Workflow: workflow}, err
}

// TerminateWorkflow implements landfall.v1.WorkflowService.
func (s *Server) TerminateWorkflow(ctx context.Context, request *landfallv1.TerminateWorkflowRequest) (*landfallv1.TerminateWorkflowResponse, error) {
	workflow, err := s.shutDown(ctx, request, request.IfRetries, "Terminate", engine.Shutdown{Strategy: landfallv1.Shutdown_SHUTDOWN_TERMINATE})
	return &landfallv1.TerminateWorkflowResponse{Workflow: workflow}, err
}

// shutDown succeeds for a workflow that an earlier such request has ended, so that it may be repeated.
func (s *Server) shutDown(ctx context.Context, ref workflowRef, ifRetries *int32, action string, shutdown engine.Shutdown) (*landfallv1.Workflow, error) {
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

// RetryWorkflow implements landfall.v1.WorkflowService.
func (s *Server) RetryWorkflow(ctx context.Context, request *landfallv1.RetryWorkflowRequest) (*landfallv1.RetryWorkflowResponse, error) {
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
	if reason, err := s.Admission.CheckRetry(ctx, run.Workflow.Uid, request.Parameters); err != nil {
		return nil, toStatus(err, request)
	} else if reason != "" {
		return nil, status.Error(codes.FailedPrecondition, reason)
	}
	workflow, err := s.Runner.Retry(ctx, run.Workflow.Uid, request.IfRetries, restart, request.Parameters)
	if errors.Is(err, runner.ErrPanic) {
		return nil, status.Errorf(codes.Internal, "a fault in Landfall kept workflow %q from being retried; the orchestrator's log has the details", run.Workflow.Name)
	}
	return &landfallv1.RetryWorkflowResponse{Workflow: workflow}, toStatus(err, request)
}

// DeleteWorkflow implements landfall.v1.WorkflowService.
func (s *Server) DeleteWorkflow(ctx context.Context, request *landfallv1.DeleteWorkflowRequest) (*landfallv1.DeleteWorkflowResponse, error) {
	run, err := s.find(ctx, request)
	if err != nil {
		return nil, err
	}
	remove := s.Runner.Delete
	if request.Purge {
		remove = s.Runner.Purge
	}
	return &landfallv1.DeleteWorkflowResponse{}, toStatus(remove(ctx, run.Workflow.Uid, request.IfRetries), request)
}

// command changes a run, unless the request expects another number of manual retries.
func (s *Server) command(ctx context.Context, ref workflowRef, ifRetries *int32, action string, command runner.Command) (*landfallv1.Workflow, error) {
	run, err := s.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	workflow, err := s.Runner.Do(ctx, run.Workflow.Uid, runner.AsActor(ctx, action, func(run *engine.Run, now time.Time) (engine.Changes, error) {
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
