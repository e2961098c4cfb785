package gateway

import (
	"context"
	"log/slog"
	"slices"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

// awaitedLocks says who is in the way of a workflow that waits for locks. Those may be shared
// between namespaces, so it names only the workflows that the caller could get.
func (s *explainService) awaitedLocks(ctx context.Context, workflow *landfallv1.Workflow, nodes []*landfallv1.Node) []*landfallv1.AwaitedLock {
	const lock = landfallv1.WaitReason_WAIT_REASON_LOCK
	if workflow.GetWait().GetReason() != lock && !slices.ContainsFunc(nodes, func(n *landfallv1.Node) bool { return n.GetWait().GetReason() == lock }) {
		return nil
	}
	response, err := s.locks.ListAwaitedLocks(ctx, &orchestratorv1.ListAwaitedLocksRequest{RunUid: workflow.GetUid()})
	if err != nil {
		slog.WarnContext(ctx, "an explanation lacks the holders of its locks", "workflow", workflow.GetName(), "error", err)
	}
	for _, awaited := range response.GetLocks() {
		for _, user := range slices.Concat(awaited.GetHolders(), awaited.GetKeptFor()) {
			if allowed, _ := may(ctx, access.Right{Verb: access.Get, Resource: access.Workflows, Namespace: user.GetNamespace()}); !allowed {
				user.Namespace, user.Name = "", ""
			}
		}
	}
	return response.GetLocks()
}
