// Package explain owns the reading of a run's nodes as an answer to "why?": what it waits for, and
// where it went wrong. It is pure.
package explain

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Workflow picks the nodes that explain a workflow, at most limit of each kind. The nodes must be
// in the order of their creation.
func Workflow(workflow *landfallv1.Workflow, nodes []*landfallv1.Node, limit int) *landfallv1.ExplainWorkflowResponse {
	var waiting, notRetried, notRun []*landfallv1.Node
	for _, node := range nodes {
		switch {
		case node.Wait != nil && node.Wait.Reason != landfallv1.WaitReason_WAIT_REASON_CHILDREN:
			waiting = append(waiting, node)
		case node.Type == landfallv1.NodeType_NODE_TYPE_RETRY && endedBadly(node):
			notRetried = append(notRetried, node)
		case node.Phase == landfallv1.Phase_PHASE_OMITTED || node.Phase == landfallv1.Phase_PHASE_SKIPPED:
			notRun = append(notRun, node)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *landfallv1.Node) int { return cmp.Compare(rank(a), rank(b)) })
	return &landfallv1.ExplainWorkflowResponse{
		Workflow: workflow, Waiting: findings(waiting, limit), Failures: findings(RootCauses(nodes), limit),
		NotRetried: findings(notRetried, limit), NotRun: findings(notRun, limit),
	}
}

// rank is low for a wait that somebody may have to act on, and high for work that is under way.
func rank(node *landfallv1.Node) int {
	switch node.Wait.Reason {
	case landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED:
		return 0
	case landfallv1.WaitReason_WAIT_REASON_COMMAND, landfallv1.WaitReason_WAIT_REASON_POD_STARTING:
		return 2
	case landfallv1.WaitReason_WAIT_REASON_PARALLELISM:
		return 3
	default:
		return 1
	}
}

func findings(nodes []*landfallv1.Node, limit int) *landfallv1.Findings {
	found := &landfallv1.Findings{Total: int32(len(nodes))} // a run has far fewer nodes
	for _, node := range nodes[:min(len(nodes), limit)] {
		node = proto.CloneOf(node)
		node.Inputs = nil
		if node.Outputs != nil {
			node.Outputs = &landfallv1.Values{ExitCode: node.Outputs.ExitCode}
		}
		found.First = append(found.First, &landfallv1.Finding{Node: node})
	}
	return found
}

func endedBadly(node *landfallv1.Node) bool {
	return node.Phase == landfallv1.Phase_PHASE_FAILED || node.Phase == landfallv1.Phase_PHASE_ERROR
}

// LastAttempt is nil for a node that has had none.
func LastAttempt(node *landfallv1.Node) *landfallv1.Attempt {
	if attempts := node.GetAttempts(); len(attempts) > 0 {
		return attempts[len(attempts)-1]
	}
	return nil
}
