package chaos

import (
	"context"
	"maps"
	"regexp"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func init() {
	disruptions = append(disruptions, &disruption{name: "stopped and retried", apply: stop, reopen: retry, lease: "1h"})
}

// mayRunAgain matches the steps that a retry repeats although they succeeded: hooks, daemons, and what follows a daemon.
var mayRunAgain = regexp.MustCompile(`\.(onExit|hooks|` + daemonStep + `|served)\b`)

// retry keeps in shown only the finished work, which must stand as it is.
func retry(ctx context.Context, in *installation, s *subject) error {
	maps.DeleteFunc(s.shown, func(_ string, node *landfallv1.Node) bool {
		return node.GetType() != landfallv1.NodeType_NODE_TYPE_POD || node.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED ||
			mayRunAgain.MatchString(node.GetName())
	})
	s.finished = maps.Clone(s.shown)
	if _, err := s.victim.gate.WriteString("\n"); err != nil {
		return err
	}
	return whileUnavailable(ctx, func() error {
		_, err := in.client.Workflows.RetryWorkflow(ctx, &landfallv1.RetryWorkflowRequest{Namespace: namespace, Name: s.name, IfRetries: new(int32(0))})
		if status.Code(err) != codes.FailedPrecondition {
			return err
		}
		if workflow, getErr := in.client.Summary(ctx, namespace, s.name); getErr != nil || workflow.GetRetries() == 1 {
			return getErr // Another copy of the request has done it.
		}
		return err
	})
}

// allowedStarts is how often a node's command may start: once, and again if the manual retry found it unfinished.
func (s *subject) allowedStarts(nodeID string) int {
	if s.deleted() || s.finished[nodeID] != nil {
		return 1
	}
	return 1 + min(int(s.run.Workflow.GetRetries()), 1)
}
