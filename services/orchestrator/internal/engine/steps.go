package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/call"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/loop"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/outcome"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

var emptyLoop = status.Outcome{Phase: status.Skipped, Message: "Skipped, empty params"}

// advanceSteps runs a template's groups one after another, until one ends badly.
func (r *Run) advanceSteps(n *tree.Node) (err error) {
	if !n.Record.Begun {
		if n.Record.StepNames, err = n.IndexedTemplate().StepNames(r.scopes.Template(n)); err != nil {
			return err
		}
		n.Begin()
	}
	groups := n.IndexedTemplate().Template.Steps
	for !n.HasOpenMembers() {
		switch how, cut := r.cutShort(n); {
		case cut:
			return r.endBoundary(n, how)
		case len(n.Members) > 0 && n.LastMember().EndedBadly():
			return r.endBoundary(n, outcome.Of(n.LastMember().Node).WithPhase(status.Failed))
		case len(n.Members) == len(groups):
			return r.endBoundary(n, status.Success)
		case !r.mayAdd(n):
			return nil
		}
		r.startGroup(n, groups[len(n.Members)])
	}
	n.WaitForMembers()
	return nil
}

func (r *Run) startGroup(n *tree.Node, steps []spec.Step) {
	at := n.Inside(fmt.Sprintf("%s[%d]", n.Name, len(n.Members)))
	if previous := n.LastMember(); previous != nil {
		at.After = []string{previous.Id}
	}
	group, scope := r.add(at, tree.StepGroup), r.scopes.Steps(n)
	for i := range steps {
		planned, err := loop.Expand(&steps[i], scope)
		if err = cmp.Or(checkWhenHasValues(steps[i].When, scope), err); err != nil {
			r.end(group, status.Invalid(fmt.Errorf("step %s: %w", steps[i].Name, err)))
			break
		}
		group.Record.Steps = append(group.Record.Steps, planned)
	}
	r.advance(group)
}

// checkWhenHasValues refuses a condition on an output that an earlier step did not give. As in Argo,
// that is the group's error: none of its steps starts, and no continueOn covers it.
func checkWhenHasValues(when string, scope expression.Scope) error {
	for _, tag := range expression.Tags(when) {
		if tag.IsExpression {
			continue
		}
		if value, found := expression.Find(scope, tag.Body); found && value == nil {
			return fmt.Errorf("when: {{%s}} %w", tag.Body, expression.ErrNoValue)
		}
	}
	return nil
}

// advanceGroup starts the members of a StepGroup or TaskGroup as room allows, so that a wide loop
// has nodes only for the items that it has reached. It ends when they all have, however they did.
func (r *Run) advanceGroup(n *tree.Node) error {
	n.Begin()
	for {
		how, cut := r.cutShort(n.Boundary)
		switch planned, item := n.Unstarted(); {
		case planned != nil && !cut:
			if !r.mayStart(n) {
				return nil
			}
			if err := r.startMember(n, planned, item); err != nil {
				return err
			}
			continue
		case n.HasOpenMembers():
			n.WaitForMembers()
		case cut && (planned != nil || r.haltOf(n.Record.InHandler) != nil):
			r.end(n, how)
		default:
			r.end(n, outcome.Group(n))
		}
		return nil
	}
}

func (r *Run) startMember(group *tree.Node, planned *orchestratorv1.StepPlan, index int) error {
	step, scope := group.Boundary.IndexedTemplate().Steps[planned.Name], r.scopes.Steps(group.Boundary)
	at := group.Inside(group.Name)
	if group.Type == tree.StepGroup {
		at.Name += "." + step.Name
	}
	at.Step = step.Name
	if planned.Loops && len(planned.Items) == 0 {
		r.skip(at, call.Step(step, scope), emptyLoop)
		return nil
	}
	if planned.Loops {
		item := loop.ParseItem(planned.Items[index])
		at.Name += item.Suffix(index)
		at.Item, scope = new(int32(index)), item.Over(scope) // at most spec.MaxLoopWidth
	}
	return r.startStep(at, step, scope)
}

// cutShort reports why a Steps or DAG node starts nothing more: a halt, or failFast after a failure.
func (r *Run) cutShort(boundary *tree.Node) (status.Outcome, bool) {
	if halt := r.haltOf(boundary.Record.InHandler); halt != nil {
		return status.Halted(halt), true
	}
	if failure := boundary.Steps.FirstFailure; failure != nil && ptr.Deref(boundary.Template().FailFast, false) {
		how := outcome.ChildFailed(failure.Id)
		how.Message += ", and the template has failFast"
		return how, true
	}
	return status.Outcome{}, false
}

// endBoundary stops the daemons of a Steps or DAG node, and ends it once they have gone. It gets its outputs if it
// has succeeded. If not, those that have a value are still published, since an exit handler may need them to clean up.
func (r *Run) endBoundary(n *tree.Node, how status.Outcome) error {
	if daemons := n.Steps.Daemons; len(daemons) > 0 {
		if !n.Record.Closing {
			n.Record.Closing = true
			n.Touch()
			tree.WakeInOrder(slices.Collect(maps.Keys(daemons)))
		}
		n.WaitForMembers()
		return nil
	}
	declared, succeeded := r.scopes.DeclaredOutputs(n), how.Phase == status.Succeeded
	if !succeeded {
		declared.Parameters = slices.DeleteFunc(declared.Parameters, func(p spec.Parameter) bool { return p.GlobalName == "" })
		declared.Artifacts = slices.DeleteFunc(declared.Artifacts, func(a spec.Artifact) bool { return a.GlobalName == "" })
	}
	outputs, err := values.Outputs(declared, nil, r.scopes.Steps(n))
	if succeeded && err == nil {
		n.Outputs = outputs
	} else if outputs != nil {
		r.record.Outputs = values.Publish(r.record.Outputs, r.scopes.DeclaredOutputs(n), outputs)
	}
	if succeeded && err != nil {
		return err
	}
	r.end(n, how)
	return nil
}
