package engine

import (
	"errors"
	"fmt"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/metrics"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/outcome"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// advance does whatever is due for a node.
func (r *Run) advance(n *tree.Node) {
	if n.Record.Reopened && !r.restart(n) {
		return
	}
	if !n.Ended() {
		if err := r.work(n); errors.Is(err, lookup.ErrPending) {
			n.WaitFor(lookup.Wait(n.Record.LookupList))
		} else if err != nil {
			r.endWithContainers(n, status.Invalid(err))
		}
	}
	if !n.Ended() {
		_ = r.fireHooks(r.tree.Hooks(n), status.Unspecified, false) // an answer wakes the node again
	} else if !n.Record.Settled && r.journaled(n) && r.finishHooks(r.tree.Hooks(n)) {
		n.Record.Settled, n.Record.LookupList = true, nil
		r.changes.Settled = append(r.changes.Settled, n.Node)
		n.Touch()
		n.WakeWaiters()
	}
	r.forgetAnswers(n)
}

// work returns an error that ends the node only while no work inside the node is under way.
func (r *Run) work(n *tree.Node) error {
	if r.planned(n) {
		return nil
	}
	switch n.Type {
	case tree.Pod, tree.HTTP:
		return r.advancePod(n)
	case tree.Container:
		return nil // it follows its pod
	case tree.StepGroup, tree.TaskGroup:
		return r.advanceGroup(n)
	}
	if may, err := r.mayRun(n); !may {
		return err
	}
	switch n.Type {
	case tree.Steps:
		return r.advanceSteps(n)
	case tree.DAG:
		return r.advanceDAG(n)
	case tree.Retry:
		return r.advanceRetry(n)
	case tree.Suspend:
		return r.advanceSuspend(n)
	default:
		return fmt.Errorf("a node of type %v has no work to do", n.Type)
	}
}

// mayRun reports whether a node may run its body. If not, it waits for its locks, or has ended with a
// memoized result. A Retry node does this once, for all of its tries.
func (r *Run) mayRun(n *tree.Node) (bool, error) {
	template := n.Template()
	if n.Record.Cleared || n.IsTry() || template == nil || (template.Synchronization == nil && template.Memoize == nil) {
		return true, nil
	}
	if halt := r.haltOf(n.Record.InHandler); halt != nil {
		r.end(n, status.Halted(halt))
		return false, nil
	}
	if held, err := r.acquire(n); err != nil || !held {
		return false, err
	}
	if hit, err := r.useMemoized(n); err != nil || hit {
		return false, err
	}
	n.Record.Cleared = true
	n.Touch()
	return true, nil
}

// end gives a node its final phase, publishes and memoizes the outputs that it has, and emits its metrics.
func (r *Run) end(n *tree.Node, how status.Outcome) {
	if r.Planner != nil {
		how = r.endAsPlanned(n, how)
	}
	n.Close(how, r.stamp)
	r.changes.returnTicket(&n.Record.Ticket)
	outcome.MarkIgnoredFailures(n, r.haltOf(n.Record.InHandler))
	n.Touch()
	if n.Outputs != nil && n.LastTry() == n { // a Retry node's tries have published theirs
		r.record.Outputs = values.Publish(r.record.Outputs, r.scopes.DeclaredOutputs(n), n.Outputs)
	}
	if memo := n.Memoization; memo != nil && !memo.Hit && n.Phase == status.Succeeded {
		r.changes.Memos = append(r.changes.Memos, Memo{memo.Cache, memo.Key, string(values.Marshal(n.Outputs))})
	}
	r.measure(n, false)
}

// measure emits the custom metrics of a node or, for nil, of the workflow. Each try counts, and the
// Retry node around them does not.
func (r *Run) measure(n *tree.Node, starting bool) {
	declared := r.spec.Metrics
	if n != nil {
		if n.Type == tree.Retry || n.Type == tree.Skipped || n.Type == tree.Container || n.Template() == nil {
			return
		}
		declared = n.Template().Metrics
	}
	if declared != nil {
		samples, failures := metrics.Take(declared, starting, r.scopes.Metrics(n))
		r.changes.Samples = append(r.changes.Samples, samples...)
		r.warn(failures...)
	}
}
