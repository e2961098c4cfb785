package engine

import (
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// lookupList is where a node keeps its lookups or, for nil, where the run does.
func lookupList(run *orchestratorv1.RunRecord, n *tree.Node) **orchestratorv1.LookupList {
	if n == nil {
		return &run.LookupList
	}
	return &n.Record.LookupList
}

// lookUpFor makes the lookups of a node or, for nil, of the workflow. An answer wakes whichever asked.
func (r *Run) lookUpFor(n *tree.Node) lookup.Func {
	if r.Planner != nil {
		return r.Planner.LookUp
	}
	return func(question *orchestratorv1.Question) (string, error) {
		value, added, err := lookup.Get(lookupList(r.record, n), question, r.now)
		if added {
			r.changes.lookUp(n, question)
			r.touch(n)
		}
		return value, err
	}
}

func (r *Run) answer(request *orchestratorv1.LookupRequest, answer *podmanagerv1.Answer) {
	n := r.tree.Node(request.NodeId)
	if (n != nil || request.NodeId == "") && lookup.Answer(*lookupList(r.record, n), request.Question, answer, r.now) {
		r.touch(n)
		n.Wake()
	}
}

func (r *Run) repeatLookups(n *tree.Node) {
	again, changed := lookup.Repeat(*lookupList(r.record, n), r.now)
	for _, question := range again {
		r.changes.lookUp(n, question)
	}
	if changed {
		r.touch(n)
	}
}

// forgetAnswers drops the lookups once none is pending, so that later work reads current values.
func (r *Run) forgetAnswers(n *tree.Node) {
	if list := lookupList(r.record, n); *list != nil && lookup.Next(*list) == nil {
		*list = nil
		r.touch(n)
	}
}
