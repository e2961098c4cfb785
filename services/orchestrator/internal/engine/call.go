package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// invocation is a call as a step, a hook or the workflow writes it.
type invocation struct {
	template  string
	ref       *spec.TemplateRef
	inline    *spec.Template
	arguments spec.Arguments
	scope     expression.Scope
	// given are arguments that the declared ones hide.
	given arguments
	// guarded keeps those from replacing what the template fixes, which strict template referencing relies on.
	guarded bool
	// lenient, if set, is the scope for an argument that has no value, and no default to stand in.
	lenient expression.Scope
	// try holds the variables of a try after the first.
	try expression.Vars
}

func stepInvocation(step *spec.Step, scope expression.Scope) invocation {
	return invocation{template: step.Template, ref: step.TemplateRef, inline: step.Inline, arguments: step.Arguments, scope: scope}
}

// invocationOf returns the call that made the root, a step or a hook.
func (r *Run) invocationOf(n *node) invocation {
	switch {
	case n.isCall():
		return stepInvocation(r.stepOf(n), r.callerScope(n))
	case n.Hook == "":
		return r.entryInvocation()
	}
	site := r.workflowHooks()
	if n.parent != nil {
		site = r.stepHooks(n.parent)
	}
	hook, _ := site.hook(n.Hook)
	return r.hookInvocation(n.parent, n.Hook, hook, site.scope(ownStatus))
}

// callee is the template that a call runs.
type callee struct {
	name        string
	source      *landfallv1.TemplateRevision
	byReference bool
	template    *spec.Template
}

func (n *node) callee() callee {
	return callee{name: n.TemplateName, source: n.TemplateSource, byReference: n.ByReference}
}

func (n *node) runs(target callee) {
	n.TemplateName, n.TemplateSource, n.ByReference = target.name, target.source, target.byReference
}

// call adds the node that runs a template, and starts it. A call that cannot be made gives a node in
// Error. The only error is errUnanswered, and then no node has been added.
func (r *Run) call(at placement, c invocation) error {
	target, inputs, err := r.prepareCall(at, r.freeID(at.name), c, r.oracle(at.parent))
	if err == nil && depth(at.boundary) >= spec.MaxCallDepth {
		err = fmt.Errorf("maximum recursion depth exceeded: templates may call each other %d deep", spec.MaxCallDepth)
		r.haltRunaway(err, at.inHandler)
	}
	switch {
	case errors.Is(err, errUnanswered):
		return errUnanswered
	case err != nil:
		r.conclude(at, target, invalid(err))
	case r.retryStrategy(target.template) != nil:
		r.start(at, retryNode, target, inputs)
	default:
		r.start(at, bodyType(target.template), target, inputs)
	}
	return nil
}

// prepareCall finds the template and the inputs of the node that has, or is about to have, an ID.
func (r *Run) prepareCall(at placement, id string, c invocation, ask oracle) (callee, *landfallv1.Values, error) {
	target, err := r.resolveCallee(at.boundary, c, ask)
	if err != nil {
		return target, nil, err
	}
	own, scope := r.bindingVars(at, id, target), c.scope
	if r.retryStrategy(target.template) != nil {
		try := retryVars(nil, 0)
		maps.Copy(try, c.try)
		maps.Copy(own, try)
		scope = expression.Layers{scope, try} // a caller that has tries of its own means those
	}
	args, err := resolveArguments(c.arguments, scope, c.lenient, ask)
	if err != nil {
		return target, nil, err
	}
	if c.inline != nil {
		args.caller = c.scope
	}
	if c.guarded {
		c.given = c.given.openTo(target.template)
	}
	inputs, err := r.bind(target.template, args.over(c.given), own, ask)
	return target, inputs, err
}

// resolveCallee finds a plain name in the stored template that the caller is in. After an error it
// still returns what it knows.
func (r *Run) resolveCallee(boundary *node, c invocation, ask oracle) (target callee, err error) {
	if boundary != nil {
		target.source = boundary.TemplateSource
	}
	if c.inline != nil {
		target.template = c.inline
		return target, nil
	}
	name, field := c.template, "template"
	if c.ref != nil {
		name, field = c.ref.Template, "templateRef.template"
		if target.source, err = r.resolveSource(c, ask); err != nil {
			return callee{}, err
		}
		target.byReference = true
	}
	if target.name, err = expression.SubstituteAll(name, field, c.scope); err != nil {
		return target, err
	}
	if target.template = r.plan.find(target.source, target.name); target.template == nil {
		return target, r.plan.whyNotFound(target.source, target.name)
	}
	return target, nil
}

// resolveSource finds the stored template of a templateRef. One that the program lacks is frozen now.
func (r *Run) resolveSource(c invocation, ask oracle) (*landfallv1.TemplateRevision, error) {
	name, err := expression.SubstituteAll(c.ref.Name, "templateRef.name", c.scope)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, errors.New("templateRef.name is empty")
	}
	wanted := &landfallv1.TemplateRevision{Name: name, ClusterScope: c.ref.ClusterScope}
	if r.plan.library(wanted) == nil {
		document, err := ask(&orchestratorv1.Question{Kind: &orchestratorv1.Question_Template{Template: wanted}})
		if err != nil {
			return nil, fmt.Errorf("templateRef: %w", err)
		}
		r.record.LateTemplates = append(r.record.LateTemplates, document)
		r.plan.learn(r.record.LateTemplates)
		r.workflow.Templates, r.changed = r.plan.revisions, true
	}
	return r.plan.library(wanted).source, nil
}

// forgo adds a node for a call that is not made.
func (r *Run) forgo(at placement, c invocation, how outcome) {
	target, _ := r.resolveCallee(at.boundary, c, noOracle)
	r.conclude(at, target, how)
}

func (r *Run) start(at placement, nodeType landfallv1.NodeType, target callee, inputs *landfallv1.Values) {
	n := r.create(at, nodeType)
	n.runs(target)
	n.Inputs = inputs
	_, err := r.nameOutputs(n)
	if err = cmp.Or(r.applyDisplayName(n), err); err != nil {
		r.end(n, invalid(err))
	} else {
		r.inherit(n)
	}
	r.measureStart(n)
	r.advance(n)
}

func (r *Run) applyDisplayName(n *node) error {
	text, found := r.template(n).Annotations[spec.AnnotationDisplayName]
	if !found {
		return nil
	}
	name, err := expression.SubstituteAll(text, "annotations."+spec.AnnotationDisplayName, r.templateScope(n))
	if err == nil {
		n.DisplayName = name
	}
	return err
}

func bodyType(template *spec.Template) landfallv1.NodeType {
	switch {
	case template.Steps != nil:
		return stepsNode
	case template.DAG != nil:
		return dagNode
	case template.Suspend != nil:
		return suspendNode
	case template.HTTP != nil:
		return httpNode
	default:
		return podNode
	}
}

func depth(boundary *node) int {
	levels := 0
	for ; boundary != nil; boundary = boundary.boundary {
		levels++
	}
	return levels
}
