package engine

import (
	"fmt"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// frame is what a Steps or DAG node knows about the steps that it has started.
type frame struct {
	steps map[string]*stepNodes
	// active counts the calls that hold up what follows them.
	active int
	// daemons are the calls that have been up, and have not settled.
	daemons map[*node]bool
	// failure is the earliest-created call that ended badly with no continueOn to cover it.
	failure *node
	held    waitingLine
	front   *front   // for a DAG, once it has been looked at
	outline *outline // if its steps' names hold tags, once it has been looked at
}

// stepNodes are the nodes of one step or task.
type stepNodes struct {
	// node is the step's call, or a task's TaskGroup. A loop in a Steps template has none.
	node *node
	// items are the calls of its loop, nil where one has not started.
	items []*node
}

func (f *frame) add(n *node) {
	step := f.steps[n.record.Step]
	if step == nil {
		step = &stepNodes{}
		f.steps[n.record.Step] = step
	}
	if n.record.Item == nil {
		step.node = n
		return
	}
	for len(step.items) <= int(*n.record.Item) {
		step.items = append(step.items, nil)
	}
	step.items[*n.record.Item] = n
}

// node returns the node of a step that is not one item of a loop, or nil if it has not started.
func (f *frame) node(step string) *node {
	if nodes := f.steps[step]; nodes != nil {
		return nodes.node
	}
	return nil
}

func (f *frame) hasItem(step string, item int) bool {
	nodes := f.steps[step]
	return nodes != nil && item < len(nodes.items) && nodes.items[item] != nil
}

// fails reports whether a step's node ended badly in a way that its continueOn does not cover.
func (r *Run) fails(n *node) bool {
	return bad(n.Phase) && !tolerates(r.stepOf(n).ContinueOn, n.Phase)
}

func tolerates(continueOn *spec.ContinueOn, phase landfallv1.Phase) bool {
	return continueOn != nil && ((phase == failed && continueOn.Failed) || (phase == errored && continueOn.Error))
}

// cutShort reports why a Steps or DAG node starts nothing more: a halt, or failFast after a failure.
func (r *Run) cutShort(boundary *node) (outcome, bool) {
	if halt := r.haltOf(boundary); halt != nil {
		return halted(halt), true
	}
	if failure := boundary.frame.failure; failure != nil && isTrue(r.template(boundary).FailFast) {
		how := childFailed(failure)
		how.message += ", and the template has failFast"
		return how, true
	}
	return outcome{}, false
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

// startStep starts a step, or one item of its loop, unless its `when` is false.
func (r *Run) startStep(at placement, step *spec.Step, scope expression.Scope) error {
	c := stepInvocation(step, withStepName(scope, at.boundary, step.Name))
	switch holds, condition, err := decideWhen(step.When, scope); {
	case err != nil:
		r.forgo(at, c, invalid(err))
	case !holds:
		r.forgo(at, c, outcome{phase: skipped, message: fmt.Sprintf("when '%s' evaluated false", condition)})
	default:
		return r.call(at, c)
	}
	return nil
}

func decideWhen(when string, scope expression.Scope) (holds bool, condition string, err error) {
	if condition, err = expression.Substitute(when, scope); err == nil {
		holds, err = expression.When(condition, scope)
	}
	if err != nil {
		return false, "", fmt.Errorf("when: %w", err)
	}
	return holds, condition, nil
}

// endFrame ends a Steps or DAG node once its daemons have gone. It gets its outputs if it has succeeded.
// If not, those that have a value are still published, since an exit handler may need them to clean up.
func (r *Run) endFrame(n *node, how outcome) error {
	if !r.dismissDaemons(n) {
		return nil
	}
	declared := r.declaredOutputs(n)
	if how.phase != succeeded {
		declared.Parameters = slices.DeleteFunc(declared.Parameters, func(p spec.Parameter) bool { return p.GlobalName == "" })
		declared.Artifacts = slices.DeleteFunc(declared.Artifacts, func(a spec.Artifact) bool { return a.GlobalName == "" })
	}
	outputs, err := resolveOutputs(declared, nil, r.stepScope(n))
	switch {
	case how.phase != succeeded:
		r.publish(n, outputs)
	case err != nil:
		r.publish(n, outputs)
		return err
	default:
		n.Outputs = outputs
	}
	r.end(n, how)
	return nil
}
