// Package call resolves a call of a template, as a step, a hook or the workflow writes it: which template
// it means, and the value of each of that template's inputs.
package call

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

// Call is a call with the scope that it is made in.
type Call struct {
	template  string
	ref       *spec.TemplateRef
	inline    *spec.Template
	arguments spec.Arguments
	scope     expression.Scope
	// given are the workflow's arguments, for a call that gets them. The declared ones take precedence.
	given arguments
	// guarded keeps those from replacing what the template fixes, which strict template referencing relies on.
	guarded bool
	// lenient, if set, is the scope for an argument that has no value, and no default to stand in.
	lenient expression.Scope
	// try holds the variables of a try after the first.
	try expression.Vars
}

// Step is the call of a step or a task.
func Step(step *spec.Step, scope expression.Scope) Call {
	return Call{template: step.Template, ref: step.TemplateRef, inline: step.Inline, arguments: step.Arguments, scope: scope}
}

// Resolver resolves the calls of one run.
type Resolver struct {
	Library *library.Library
	Scopes  *variables.Scopes
}

// Entrypoint is the workflow's own call.
func (r Resolver) Entrypoint() Call {
	return Call{template: r.Library.Spec.Entrypoint, scope: r.Scopes.Global(), given: r.workflowArguments()}
}

// Hook is the call of a hook of a step or, for nil, of the workflow. The workflow's arguments also go to its own
// hooks, and to a step's exit hook that has none. A step's hook runs even if the step did not give what it is to be passed.
func (r Resolver) Hook(owner *tree.Node, name string, hook spec.Hook, scope expression.Scope) Call {
	c := Call{template: hook.Template, ref: hook.TemplateRef, arguments: hook.Arguments, scope: scope}
	if owner == nil {
		c.given = r.workflowArguments()
		return c
	}
	if name == spec.ExitHook && len(hook.Arguments.Parameters)+len(hook.Arguments.Artifacts) == 0 {
		c.given, c.guarded = r.workflowArguments(), true
	}
	c.lenient = r.Scopes.Lenient(owner, scope)
	return c
}

func (r Resolver) workflowArguments() arguments {
	args := newArguments(r.Scopes.Parameters())
	for _, declared := range r.Library.Spec.Arguments.Artifacts {
		if err := args.passArtifacts([]spec.Artifact{declared}, r.Scopes.Global()); err != nil {
			args.missing["artifacts."+declared.Name] = err
		}
	}
	return args
}

// of returns the call that made the root, a step or a hook.
func (r Resolver) of(n *tree.Node) Call {
	switch {
	case n.IsCall():
		return Step(n.Step(), r.Scopes.Caller(n))
	case n.Hook == "":
		return r.Entrypoint()
	}
	return r.Hook(n.Parent, n.Hook, n.DeclaredHook(), r.Scopes.Hooks(n.Parent, status.Unspecified))
}

// Resolve finds the template and the inputs of the node that has, or is about to have, an ID.
func (r Resolver) Resolve(c Call, at tree.Position, id string, lookUp lookup.Func) (tree.Callee, *landfallv1.Values, error) {
	callee, err := r.Callee(c, at.Boundary, lookUp)
	if err != nil {
		return callee, nil, err
	}
	own, scope := r.Scopes.Own(at, id, callee), c.scope
	if r.Library.RetryStrategy(callee.Template) != nil {
		try := r.Scopes.Try(nil)
		maps.Copy(try, c.try)
		maps.Copy(own, try)
		scope = expression.Layers{scope, try} // a caller that has tries of its own means those
	}
	args, err := resolveArguments(c.arguments, scope, c.lenient, lookUp)
	if err != nil {
		return callee, nil, err
	}
	if c.inline != nil {
		args.caller = c.scope
	}
	if c.guarded {
		c.given = c.given.openTo(callee.Template)
	}
	inputs, err := args.over(c.given).bind(callee.Template, own, r.Scopes.Global(), lookUp)
	return callee, inputs, err
}

// Callee finds a call's template. A plain name is one in the stored template that the caller is in.
// After an error it still returns what it knows.
func (r Resolver) Callee(c Call, boundary *tree.Node, lookUp lookup.Func) (callee tree.Callee, err error) {
	if boundary != nil {
		callee.Source = boundary.TemplateSource
	}
	if c.inline != nil {
		callee.Template = c.inline
		return callee, nil
	}
	name, field := c.template, "template"
	if c.ref != nil {
		name, field = c.ref.Template, "templateRef.template"
		if callee.Source, err = r.source(c, lookUp); err != nil {
			return tree.Callee{}, err
		}
		callee.ByReference = true
	}
	if callee.Name, err = expression.SubstituteAll(name, field, c.scope); err == nil {
		callee.Template, err = r.Library.Find(callee.Source, callee.Name)
	}
	return callee, err
}

// source finds the stored template of a templateRef.
func (r Resolver) source(c Call, lookUp lookup.Func) (*landfallv1.TemplateRevision, error) {
	name, err := expression.SubstituteAll(c.ref.Name, "templateRef.name", c.scope)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, errors.New("templateRef.name is empty")
	}
	source, err := r.Library.Source(name, c.ref.ClusterScope, lookUp)
	if err != nil {
		return nil, fmt.Errorf("templateRef: %w", err)
	}
	return source, nil
}

// TryInputs are those of the try, with an ID, that follows so many others. They are the Retry node's own,
// unless they refer to something that differs between tries.
func (r Resolver) TryInputs(n *tree.Node, earlier int, id string, lookUp lookup.Func) (*landfallv1.Values, error) {
	if n.Inputs == nil {
		return nil, nil // no inputs
	}
	c, varies := r.of(n), false
	expression.Walk([]spec.Arguments{c.arguments, n.Template().Inputs}, "", func(_, text string) {
		for _, path := range expression.TextReferences(text) {
			varies = varies || (len(path) > 0 && slices.Contains([]string{"retries", "lastRetry", "pod", "node"}, path[0]))
		}
	})
	if !varies {
		return n.Inputs, nil
	}
	c.try = r.Scopes.Try(n.Members[:earlier])
	_, inputs, err := r.Resolve(c, tree.Position{Name: n.TryName(earlier), Boundary: n.Boundary, Step: n.Record.Step}, id, lookUp)
	return inputs, err
}

// InputsAgain works out the inputs of a node that a manual retry has reopened, since the workflow's parameters may be new.
func (r Resolver) InputsAgain(n *tree.Node, lookUp lookup.Func) (*landfallv1.Values, error) {
	if n.IsTry() {
		return r.TryInputs(n.Parent, len(n.Parent.Members)-1, n.Id, lookUp)
	}
	callee, inputs, err := r.Resolve(r.of(n), tree.Position{Name: n.Name, Boundary: n.Boundary, Step: n.Record.Step}, n.Id, lookUp)
	if err == nil && callee.Template != n.Template() {
		err = fmt.Errorf("the new parameters make %s call another template: resubmit the workflow instead", n.DisplayName)
	}
	return inputs, err
}
