package engine

import (
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// History describes a restored run as if one turn had made it all: every node, and the artifacts of
// every attempt's launch that can be worked out again. It is not to be stored, and the Run is spent.
func (r *Run) History() Changes {
	r.changes = Changes{Run: r.record}
	for _, n := range r.nodes {
		r.changes.Nodes = append(r.changes.Nodes, n.record)
		for _, attempt := range append(r.removedAttempts(n), n.Attempts...) {
			pod, err := r.resolvePod(n, attempt)
			if err != nil {
				continue
			}
			if whole, err := r.describeLaunch(n, attempt, pod); err == nil {
				r.order(&podmanagerv1.Order{Kind: &podmanagerv1.Order_Launch{Launch: &podmanagerv1.Launch{
					AttemptId: attempt.Id, Action: whole.Action,
					InputArtifacts: whole.InputArtifacts, OutputArtifacts: whole.OutputArtifacts, LogArtifacts: whole.LogArtifacts,
				}}})
			}
		}
	}
	return r.changes
}

// removedAttempts are those that a node may have had before each retry by hand, which leaves no record of them.
func (r *Run) removedAttempts(n *node) (attempts []*landfallv1.Attempt) {
	if len(n.Attempts) == 0 {
		return nil
	}
	retries := r.workflow.Retries
	for earlier := range retries {
		r.workflow.Retries = earlier
		name := r.podName(n.Id, n.TemplateName, 0)
		if name == n.Attempts[0].PodName {
			break
		}
		attempts = append(attempts, &landfallv1.Attempt{PodName: name})
	}
	r.workflow.Retries = retries
	return attempts
}
