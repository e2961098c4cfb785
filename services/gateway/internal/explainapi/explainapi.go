// Package explainapi serves ExplainService, which is `landfall why`. It joins a workflow's nodes with
// the last lines of those that failed, and the holders of the locks that it waits for.
package explainapi

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	"github.com/landfall-workflows/landfall/pkg/client"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

const (
	defaultFindings = 20
	maxFindings     = 1000
	// failuresWithLogs and linesPerFailure bound the log lines in one explanation.
	failuresWithLogs = 10
	linesPerFailure  = 10
)

// Server implements [landfallv1.ExplainServiceServer].
type Server struct {
	landfallv1.UnimplementedExplainServiceServer

	Workflows landfallv1.WorkflowServiceClient
	Locks     orchestratorv1.LockServiceClient
	Collector collectorv1.CollectorServiceClient
}

func (s *Server) ExplainWorkflow(ctx context.Context, request *landfallv1.ExplainWorkflowRequest) (*landfallv1.ExplainWorkflowResponse, error) {
	if request.GetLimit() < 0 {
		return nil, status.Error(codes.InvalidArgument, "limit: must not be negative")
	}
	workflow, nodes, err := s.read(ctx, request)
	if err != nil {
		return nil, err
	}
	ordered := nodes.InOrder()
	explanation := explain.Workflow(workflow, ordered, min(cmp.Or(int(request.GetLimit()), defaultFindings), maxFindings))
	explanation.AwaitedLocks = s.awaitedLocks(ctx, workflow, ordered)
	failures := explanation.GetFailures().GetFirst()
	if allowed, _ := access.May(ctx, access.Permission{Verb: access.Get, Resource: access.PodLogs, Namespace: request.GetNamespace()}); !allowed {
		return explanation, nil
	}
	for _, failure := range failures[:min(len(failures), failuresWithLogs)] {
		if failure.LastLines, err = s.lastLines(ctx, workflow.GetUid(), failure.GetNode(), nodes); err != nil {
			// An explanation is wanted most when something is down, so it goes without its logs.
			slog.WarnContext(ctx, "an explanation lacks its log lines", "workflow", workflow.GetName(), "error", err)
			break
		}
	}
	return explanation, nil
}

// read leaves the nodes without their large values, which no explanation shows.
func (s *Server) read(ctx context.Context, request *landfallv1.ExplainWorkflowRequest) (*landfallv1.Workflow, client.Nodes, error) {
	nodes := client.Nodes{}
	get := &landfallv1.GetWorkflowRequest{Namespace: request.GetNamespace(), Name: request.GetName(), Uid: request.GetUid(), SeparateLargeValues: true}
	for {
		page, err := s.Workflows.GetWorkflow(ctx, get)
		if err != nil {
			return nil, nil, err
		}
		nodes.Apply(client.Update{Changed: page.GetNodes(), StartOver: page.GetStartOver()})
		if get.PageToken = page.GetNextPageToken(); get.PageToken == "" {
			return page.GetWorkflow(), nodes, nil
		}
	}
}

func (s *Server) lastLines(ctx context.Context, uid string, node *landfallv1.Node, nodes client.Nodes) ([]*landfallv1.LogLine, error) {
	var container string
	if node.GetType() == landfallv1.NodeType_NODE_TYPE_CONTAINER {
		container, node = node.GetDisplayName(), nodes[node.GetParentId()]
	}
	attempts := node.GetAttempts()
	if len(attempts) == 0 {
		return nil, nil
	}
	request := &collectorv1.ReadLogsRequest{RunUid: uid, Filter: &landfallv1.LogFilter{
		PodName: attempts[len(attempts)-1].GetPodName(), Container: container, TailLines: new(int64(linesPerFailure)),
	}}
	var lines []*landfallv1.LogLine
	for {
		page, err := s.Collector.ReadLogs(ctx, request)
		lines = append(lines, page.GetLines()...)
		if request.Cursor = page.GetCursor(); !page.GetMore() {
			return lines, err
		}
	}
}

// awaitedLocks says who is in the way of a workflow that waits for locks. Those may be shared
// between namespaces, so it names only the workflows that the caller could get.
func (s *Server) awaitedLocks(ctx context.Context, workflow *landfallv1.Workflow, nodes []*landfallv1.Node) []*landfallv1.AwaitedLock {
	const lock = landfallv1.WaitReason_WAIT_REASON_LOCK
	if workflow.GetWait().GetReason() != lock && !slices.ContainsFunc(nodes, func(n *landfallv1.Node) bool { return n.GetWait().GetReason() == lock }) {
		return nil
	}
	response, err := s.Locks.ListAwaitedLocks(ctx, &orchestratorv1.ListAwaitedLocksRequest{RunUid: workflow.GetUid()})
	if err != nil {
		slog.WarnContext(ctx, "an explanation lacks the holders of its locks", "workflow", workflow.GetName(), "error", err)
	}
	for _, awaited := range response.GetLocks() {
		for _, user := range slices.Concat(awaited.GetHolders(), awaited.GetKeptFor()) {
			if allowed, _ := access.May(ctx, access.Permission{Verb: access.Get, Resource: access.Workflows, Namespace: user.GetNamespace()}); !allowed {
				user.Namespace, user.Name = "", ""
			}
		}
	}
	return response.GetLocks()
}
