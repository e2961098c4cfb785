package variables

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/loop"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Steps is what the steps or tasks of a node see: its template's variables, and each other.
func (s *Scopes) Steps(boundary *tree.Node) expression.Scope {
	template, name := s.Template(boundary), siblingsName(boundary.Type)
	var siblings expression.Scope = siblingScope{s, boundary}
	if outer, found := template.Lookup(name); found {
		siblings = expression.Layers{siblings, outer.(expression.Scope)} // made here, or in Template
	}
	return expression.Layers{expression.Vars{name: siblings}, template}
}

func siblingsName(boundary landfallv1.NodeType) string {
	if boundary == tree.DAG {
		return "tasks"
	}
	return "steps"
}

// WithStepName lets `steps.name` or `tasks.name`, in a Steps scope, stand for a step that is being called,
// unless its template was itself called as one and so has that variable already.
func WithStepName(scope expression.Scope, boundary landfallv1.NodeType, step string) expression.Scope {
	name := siblingsName(boundary)
	siblings, _ := scope.Lookup(name)
	named := expression.Layers{siblings.(expression.Scope), expression.Strings{"name": step}} // made in Steps
	return expression.Layers{expression.Vars{name: named}, scope}
}

// Caller is the scope in which a step's call was made.
func (s *Scopes) Caller(call *tree.Node) expression.Scope {
	scope := WithStepName(s.Steps(call.Boundary), call.Boundary.Type, call.Record.Step)
	for _, planned := range call.Parent.Record.Steps {
		if call.Record.Item != nil && planned.Name == call.Record.Step {
			return loop.ParseItem(planned.Items[*call.Record.Item]).Over(scope)
		}
	}
	return scope
}

// Hooks is what the hooks of a step's call or, for nil, of the workflow see. The phase, unless it is
// unspecified, stands in for their owner's status. In a loop, the step's name stands for the hook's own
// item. As in Argo, an output parameter that the step's command did not write is empty.
func (s *Scopes) Hooks(call *tree.Node, phase landfallv1.Phase) expression.Scope {
	if call == nil {
		return workflowScope{scopes: s, phase: phase}.global()
	}
	if s.planned() {
		return s.Caller(call) // Nothing is known of the step, there or here.
	}
	vars := s.nodeVars(call)
	vars["status"] = status.Name(cmp.Or(phase, call.Phase))
	if last := call.LastTry(); call.Ended() && last.RunsPod() && last.Ran() {
		outputs := s.outputVars(call)
		outputs["parameters"], _ = expression.OrEmpty{Scope: outputs}.Lookup("parameters")
		vars["outputs"] = outputs
	}
	return withStep(s.Caller(call), call, vars)
}

// Lenient changes the Hooks scope of a step's call, so that what the step did not give is empty.
func (s *Scopes) Lenient(call *tree.Node, hooks expression.Scope) expression.Scope {
	return withStep(hooks, call, expression.OrEmpty{Scope: s.nodeVars(call)})
}

// withStep replaces the variables of a call's step in the scope that it was made in.
func withStep(scope expression.Scope, call *tree.Node, vars expression.Scope) expression.Scope {
	name := siblingsName(call.Boundary.Type)
	siblings, _ := scope.Lookup(name)
	own := expression.Vars{call.Record.Step: vars}
	return expression.Layers{expression.Vars{name: expression.Layers{own, siblings.(expression.Scope)}}, scope} // made in Steps
}

// siblingScope is `steps` or `tasks`.
type siblingScope struct {
	scopes   *Scopes
	boundary *tree.Node
}

func (s siblingScope) Names() []string { return slices.Collect(maps.Keys(s.boundary.Steps.ByName)) }

func (s siblingScope) Lookup(name string) (any, bool) {
	if s.scopes.planned() {
		return s.plannedStep(name)
	}
	step := s.boundary.Steps.ByName[name]
	if step == nil {
		return nil, false
	}
	if len(step.Items) == 0 && !step.Node.Step().Loops() {
		return s.scopes.nodeVars(step.Node), true
	}
	// A loop in a Steps template has no node of its own, so its group stands for it.
	whole := step.Node
	if whole == nil {
		whole = step.Items[len(step.Items)-1].Parent
	}
	vars := s.scopes.nodeVars(whole)
	vars["outputs"] = loopOutputs(step)
	return vars, true
}

func loopOutputs(step *tree.StepNodes) expression.Vars {
	var outputs []*landfallv1.Values
	var templates []*spec.Template
	for _, n := range append([]*tree.Node{step.Node}, step.Items...) {
		if n == nil {
			continue
		}
		if template := n.Template(); template != nil && !slices.Contains(templates, template) {
			templates = append(templates, template)
		}
		if n.Status() == status.Succeeded && n.Outputs != nil {
			outputs = append(outputs, n.Outputs)
		}
	}
	return loop.Outputs(outputs, templates)
}

func (s *Scopes) nodeVars(n *tree.Node) expression.Vars {
	last := n.LastTry()
	return expression.Vars{
		"id": last.Id, "status": status.Name(n.Status()), "startedAt": timeText(last.StartedAt), "finishedAt": timeText(last.FinishedAt),
		"exitCode": orNoValue(exitCode(n)), "ip": orNoValue(last.LastAttempt().GetPodIp()), "hostNodeName": orNoValue(last.LastAttempt().GetHostNodeName()),
		"outputs": expression.Lazy(func() any { return s.outputVars(n) }),
	}
}

func exitCode(n *tree.Node) string {
	if n.Outputs == nil || n.Outputs.ExitCode == nil {
		return ""
	}
	return strconv.FormatInt(*n.Outputs.ExitCode, 10)
}

func timeText(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.RFC3339)
}

// outputVars are a node's outputs. One that it declares but did not give, as when it was skipped,
// has its valueFrom.default, or else no value.
func (s *Scopes) outputVars(n *tree.Node) expression.Vars {
	all, parameters := s.DeclaredOutputs(n), expression.Vars{}
	for _, declared := range all.Parameters {
		parameters[declared.Name] = nil
		if from := declared.ValueFrom; from != nil && from.Default != nil {
			parameters[declared.Name] = expression.Lazy(func() any { return textOrError(expression.SubstituteKnown(string(*from.Default), s.global)) })
		}
	}
	for _, output := range n.Outputs.GetParameters() {
		parameters[output.Name] = output.Value
	}
	vars := expression.Vars{
		"result":     nil,
		"artifacts":  artifactVars(n.Outputs, all.Artifacts),
		"parameters": expression.Printed{Scope: parameters, Text: func() (string, error) { return expression.JSON(values.ByName(n.Outputs)) }},
	}
	if n.Outputs != nil && n.Outputs.Result != nil {
		vars["result"] = *n.Outputs.Result
	}
	return vars
}

// DeclaredOutputs is NameOutputs for a node that has started, which an error would have ended.
func (s *Scopes) DeclaredOutputs(n *tree.Node) *spec.Arguments {
	declared, _ := s.NameOutputs(n)
	return declared
}

// NameOutputs returns a copy of the outputs of a node's template, with the tags in their names and global names replaced.
func (s *Scopes) NameOutputs(n *tree.Node) (_ *spec.Arguments, err error) {
	template := n.Template()
	if template == nil {
		return &spec.Arguments{}, nil
	}
	resolve := func(names ...*string) {
		for _, name := range names {
			if err == nil && strings.Contains(*name, "{{") {
				last := n.LastTry()
				pod := expression.Vars{"pod": expression.Vars{"name": orNoValue(last.LastAttempt().GetPodName())}}
				*name, err = expression.SubstituteKnown(*name, expression.Layers{pod, s.Template(last)})
			}
		}
	}
	declared := &spec.Arguments{Parameters: slices.Clone(template.Outputs.Parameters), Artifacts: slices.Clone(template.Outputs.Artifacts)}
	for i := range declared.Parameters {
		resolve(&declared.Parameters[i].Name, &declared.Parameters[i].GlobalName)
	}
	for i := range declared.Artifacts {
		resolve(&declared.Artifacts[i].Name, &declared.Artifacts[i].GlobalName)
	}
	if err != nil {
		return declared, fmt.Errorf("an output's name or globalName: %w", err)
	}
	return declared, nil
}
