package engine

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// advanceSuspend waits for the template's duration, or without limit.
func (r *Run) advanceSuspend(n *tree.Node) error {
	if halt := r.haltOf(n.Record.InHandler); halt != nil {
		r.end(n, status.Halted(halt))
		return nil
	}
	n.Begin()
	wait := &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_SUSPENDED, Message: "it is a suspend step", Next: "it ends when it is resumed"}
	scope := r.scopes.Template(n)
	text, err := expression.SubstituteAll(n.Template().Suspend.Duration, "suspend.duration", scope)
	if err != nil {
		return err
	}
	if text != "" {
		duration, err := values.Duration("suspend.duration", text)
		if err != nil {
			return err
		}
		until := n.StartedAt.AsTime().Add(duration)
		if !r.now.Before(until) {
			if n.Outputs, err = values.SuspendOutputs(r.scopes.DeclaredOutputs(n), n.Inputs, n.Outputs, scope); err == nil {
				r.end(n, status.Outcome{Phase: status.Succeeded, Message: n.Message})
			}
			return err
		}
		wait.Until, wait.Next = timestamppb.New(until), "it succeeds"
		n.SetTimer(until)
	}
	n.WaitFor(wait)
	return nil
}

// paused reports whether the workflow is suspended. A halt goes ahead all the same.
func (r *Run) paused() bool { return r.workflow.Suspended && r.record.Halt == nil }

func pausedWait() *landfallv1.Wait {
	return &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_SUSPENDED, Message: "the workflow is suspended", Next: "it goes on when it is resumed"}
}

// Suspend lets the running steps finish, and starts no others.
func (r *Run) Suspend(now time.Time) (Changes, error) {
	if Ended(r.workflow.Phase) {
		return Changes{}, refuse("workflow %q has already ended", r.workflow.Name)
	}
	return r.Apply(now, eventFunc(func() { r.setSuspended(true) })), nil
}

// Resume ends the Suspend nodes that a selector picks. With an empty one, it ends all of them and
// undoes Suspend.
func (r *Run) Resume(now time.Time, selector nodeselector.Selector) (Changes, error) {
	if Ended(r.workflow.Phase) {
		return Changes{}, refuse("workflow %q has already ended", r.workflow.Name)
	}
	if !selector.Empty() {
		return r.SetNodes(now, NodeUpdate{Selector: selector, Phase: status.Succeeded})
	}
	set, err := r.checkUpdate(now, r.suspendedNodes(selector), NodeUpdate{Phase: status.Succeeded})
	if err != nil {
		return Changes{}, err
	}
	return r.Apply(now, set, eventFunc(func() { r.setSuspended(false) })), nil
}

func (r *Run) setSuspended(suspended bool) {
	if r.workflow.Suspended != suspended {
		r.workflow.Suspended, r.changed = suspended, true
		r.tree.WakeAllHeld()
	}
}

// NodeUpdate is what a user gives to Suspend nodes.
type NodeUpdate struct {
	Selector nodeselector.Selector
	// Phase ends the nodes, if it is final.
	Phase   landfallv1.Phase
	Message string
	Outputs []*landfallv1.Parameter
}

// SetNodes applies an update to the Suspend nodes that are waiting.
func (r *Run) SetNodes(now time.Time, update NodeUpdate) (Changes, error) {
	nodes := r.suspendedNodes(update.Selector)
	if len(nodes) == 0 {
		return Changes{}, refuse("the selector matches no suspend step of %q that is waiting", r.workflow.Name)
	}
	set, err := r.checkUpdate(now, nodes, update)
	if err != nil {
		return Changes{}, err
	}
	return r.Apply(now, set), nil
}

// suspendedNodes returns the Suspend nodes that are waiting, and that a selector matches.
func (r *Run) suspendedNodes(selector nodeselector.Selector) []*tree.Node {
	return slices.DeleteFunc(r.tree.Unsettled(), func(n *tree.Node) bool {
		return n.Type != tree.Suspend || n.Phase != status.Running || !selector.Matches(n.Node)
	})
}

// checkUpdate works out every node's outputs before any node changes.
func (r *Run) checkUpdate(now time.Time, nodes []*tree.Node, update NodeUpdate) (Event, error) {
	r.reset(now)
	outputs := make([]*landfallv1.Values, len(nodes))
	for i, n := range nodes {
		var err error
		declared := r.scopes.DeclaredOutputs(n)
		if outputs[i], err = values.Supply(declared, n.Outputs, update.Outputs); err == nil && update.Phase == status.Succeeded {
			outputs[i], err = values.SuspendOutputs(declared, n.Inputs, outputs[i], r.scopes.Template(n))
		}
		if err != nil {
			return nil, refuse("%s: %w", n.DisplayName, err)
		}
	}
	return eventFunc(func() {
		for i, n := range nodes {
			n.Outputs, n.Message = outputs[i], cmp.Or(status.Shorten(update.Message), n.Message)
			n.Touch()
			if update.Phase == status.Succeeded {
				r.end(n, status.Outcome{Phase: status.Succeeded, Message: n.Message})
			} else if status.EndedBadly(update.Phase) {
				r.end(n, status.Because(landfallv1.Cause_CAUSE_CANCELLED, cmp.Or(n.Message, "a user ended it")).WithPhase(update.Phase))
			}
			n.Wake()
		}
	}), nil
}

// CheckWaiting refuses a request that would end a Suspend node which it was not meant for. Nil means any.
func (r *Run) CheckWaiting(selector nodeselector.Selector, meant *landfallv1.NodeIds) error {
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
