package engine

import (
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retryplan"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// CheckRetries refuses a request that was meant for the run after another number of manual retries. Nil means any.
func CheckRetries(workflow *landfallv1.Workflow, meant *int32) error {
	if meant != nil && *meant != workflow.Retries {
		return refuse("the request is for workflow %q after %d retries, but it has had %d", workflow.Name, *meant, workflow.Retries)
	}
	return nil
}

// Retry opens an ended run again. What did not succeed runs anew, and so does what restart picks,
// unless that is nil, and all that follows from either.
func (r *Run) Retry(now time.Time, restart *nodeselector.Selector) (Changes, error) {
	name := r.workflow.Name
	if !Ended(r.workflow.Phase) {
		return Changes{}, refuse("workflow %q has not ended", name)
	}
	if restart == nil && r.workflow.Phase == status.Succeeded {
		return Changes{}, refuse("workflow %q succeeded: to run steps of it again, select them and ask to restart successful ones", name)
	}
	plan := retryplan.New(r.tree, restart, r.record.Halt != nil)
	if restart != nil && len(plan.Picked) == 0 {
		return Changes{}, refuse("the selector matches no step of %q", name)
	}
	return r.Apply(now, eventFunc(func() { r.reopen(plan) })), nil
}

// reopen carries a plan out, and builds the tree anew from the nodes that are left.
func (r *Run) reopen(plan *retryplan.Plan) {
	var kept []*orchestratorv1.NodeRecord
	for _, n := range r.tree.InOrder() {
		if !plan.Removed[n] {
			kept = append(kept, n.Record)
			continue
		}
		r.changes.Removed = append(r.changes.Removed, n.Node)
		for _, attempt := range n.Attempts {
			r.changes.orderRelease(attempt, false, &podmanagerv1.PodDeletion{Delay: durationpb.New(0)})
		}
	}
	for _, reopened := range plan.Reopened {
		n, record := reopened.Node, reopened.Node.Record
		record.Settled, record.Reopened = false, true
		if !reopened.HooksOnly {
			n.Phase, n.Cause, n.Message, n.BlamedId, n.FinishedAt, n.Wait = status.Running, 0, "", "", nil, nil
			n.Outputs, n.ResourceSeconds, n.Tolerated, n.HandledIds = nil, nil, false, nil
			record.Cleared, record.Closing, record.RetryAt, record.RetryWindow = false, false, nil, nil
		}
	}
	w, record := r.workflow, r.record
	w.Phase, w.Cause, w.Message, w.Shutdown, w.Suspended, w.FinishedAt = status.Pending, 0, "", 0, false, nil
	w.Retries++
	record.Halt, record.HandlerHalt, record.Interrupted, record.Resolved, record.Ready = nil, nil, false, false, false
	record.RetriedAt, r.changed = r.stamp, true
	r.tree.Rebuild(kept)
	for _, reopened := range plan.Reopened {
		n := r.tree.Node(reopened.Node.Id)
		if n.Touch(); !reopened.HooksOnly {
			n.WaitForMembers()
		}
	}
}

// restart takes a reopened node back into the run, from the outside in, and reports whether it is back.
func (r *Run) restart(n *tree.Node) bool {
	halted := r.haltOf(n.Record.InHandler) != nil
	if !halted && (!r.record.Ready || (n.Parent != nil && n.Parent.Record.Reopened)) {
		return false
	}
	if !halted && !n.Ended() && n.Template() != nil {
		// A node keeps its place while it queues for locks: whatever took that place might want them too.
		if n.IsCall() && n.Record.Ticket == nil && !roomInTemplate(n) {
			return false
		}
		switch held, err := r.rebind(n); {
		case errors.Is(err, lookup.ErrPending):
			n.WaitFor(lookup.Wait(n.Record.LookupList))
			return false
		case err != nil:
			r.halt(invalidSpec(err), false)
		case !held:
			return false
		}
	}
	n.Record.Reopened, n.Record.Cleared, n.Record.HeldBy = false, true, tree.NoLimit
	n.Touch()
	tree.WakeInOrder(slices.DeleteFunc(slices.Clone(n.Members), func(member *tree.Node) bool { return !member.Record.Reopened }))
	return true
}

// rebind gives a reopened node its inputs again, and reports whether it holds its locks.
func (r *Run) rebind(n *tree.Node) (bool, error) {
	inputs, err := r.calls.InputsAgain(n, r.lookUpFor(n))
	if err != nil {
		return false, err
	}
	if n.Inputs = inputs; n.IsTry() {
		return true, nil
	}
	if memo := n.Memoization; memo != nil {
		if key, _ := MemoKeyOf(n.Template().Memoize, r.scopes.Template(n)); key.GetKey() != memo.Key || key.GetCache() != memo.Cache {
			n.Memoization = nil // its outputs will be those of neither key
		}
	}
	n.Touch()
	return r.acquire(n)
}
