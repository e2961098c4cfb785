package engine

import (
	"errors"
	"fmt"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/call"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

// startStep starts a step, or one item of its loop, unless its `when` is false.
func (r *Run) startStep(at tree.Position, step *spec.Step, scope expression.Scope) error {
	c := call.Step(step, variables.WithStepName(scope, at.Boundary.Type, step.Name))
	switch holds, condition, err := values.When(step.When, scope); {
	case err != nil:
		r.skip(at, c, status.Invalid(err))
	case !holds:
		r.skip(at, c, status.Outcome{Phase: status.Skipped, Message: fmt.Sprintf("when '%s' evaluated false", condition)})
	default:
		return r.call(at, c)
	}
	return nil
}

// call adds the node that runs a template, and starts it. A call that cannot be made gives a node in
// Error. The only error is lookup.ErrPending, and then no node has been added.
func (r *Run) call(at tree.Position, c call.Call) error {
	callee, inputs, err := r.calls.Resolve(c, at, r.tree.FreeID(at.Name), r.lookUpFor(at.Parent))
	if err == nil && at.Depth() >= spec.MaxCallDepth {
		err = fmt.Errorf("maximum recursion depth exceeded: templates may call each other %d deep", spec.MaxCallDepth)
		r.halt(invalidSpec(err), at.InHandler)
	}
	switch {
	case errors.Is(err, lookup.ErrPending):
		return lookup.ErrPending
	case err != nil:
		r.addEnded(at, callee, status.Invalid(err))
	case r.tree.Library.RetryStrategy(callee.Template) != nil:
		r.start(at, tree.Retry, callee, inputs)
	default:
		r.start(at, bodyType(callee.Template), callee, inputs)
	}
	return nil
}

func bodyType(template *spec.Template) landfallv1.NodeType {
	switch {
	case template.Steps != nil:
		return tree.Steps
	case template.DAG != nil:
		return tree.DAG
	case template.Suspend != nil:
		return tree.Suspend
	case template.HTTP != nil:
		return tree.HTTP
	default:
		return tree.Pod
	}
}

// skip adds a node for a call that is not made.
func (r *Run) skip(at tree.Position, c call.Call, how status.Outcome) {
	callee, _ := r.calls.Callee(c, at.Boundary, lookup.None)
	r.addEnded(at, callee, how)
}

// addEnded adds a node that has no work to do.
func (r *Run) addEnded(at tree.Position, callee tree.Callee, how status.Outcome) {
	n := r.add(at, tree.Skipped)
	n.SetCallee(callee)
	r.end(n, how)
	r.advance(n)
}

// start adds a node that runs a template, or that reuses its step's result in an earlier workflow.
func (r *Run) start(at tree.Position, nodeType landfallv1.NodeType, callee tree.Callee, inputs *landfallv1.Values) {
	n := r.add(at, nodeType)
	n.SetCallee(callee)
	n.Inputs = inputs
	_, err := r.scopes.NameOutputs(n)
	if text, found := n.Template().Annotations[spec.AnnotationDisplayName]; found {
		if name, nameErr := expression.SubstituteAll(text, "annotations."+spec.AnnotationDisplayName, r.scopes.Template(n)); nameErr != nil {
			err = nameErr
		} else {
			n.DisplayName = name
		}
	}
	if err != nil {
		r.end(n, status.Invalid(err))
	} else if earlier := r.earlier.Decide(r.pods, n); earlier.Outputs == nil {
		n.RerunReason = earlier.RerunReason
	} else {
		n.Type, n.Outputs, n.Record.Inherited, n.Record.Fingerprint = tree.Skipped, earlier.Outputs, true, earlier.Fingerprint
		r.end(n, status.Outcome{Phase: status.Skipped, Message: "it succeeded in " + r.workflow.Labels[spec.LabelResubmittedFrom]})
	}
	r.measure(n, true)
	r.advance(n)
}

// add adds a pending node. The caller fills it in, and then advances or ends it.
func (r *Run) add(at tree.Position, nodeType landfallv1.NodeType) *tree.Node {
	r.record.LastSequence++
	n := r.tree.Add(at, nodeType, r.record.LastSequence)
	r.enforceSize(at.InHandler)
	return n
}
