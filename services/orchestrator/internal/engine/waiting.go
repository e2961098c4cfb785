package engine

import (
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// CheckWaiting refuses a request that would end a Suspend node which it was not meant for. Nil means any.
func CheckWaiting(r *Run, selector nodeselector.Selector, meant *landfallv1.NodeIds) error {
	if meant == nil {
		return nil
	}
	known := map[string]bool{}
	for _, id := range meant.Ids {
		known[id] = true
	}
	for _, n := range r.suspendedNodes(selector) {
		if !known[n.Id] {
			return refuse("the step %q of %q has begun to wait, and the request was not meant for it", n.DisplayName, r.workflow.Name)
		}
	}
	return nil
}
