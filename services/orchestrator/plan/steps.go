package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/loop"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
)

// loopKey names a loop by its group's node and its step.
type loopKey struct {
	group *tree.Node
	step  string
}

// stepOf returns a node's step, which it adds to the plan the first time. A StepGroup has its template's, and a try its Retry node's.
func (p *planner) stepOf(n *tree.Node, scopes *variables.Scopes) *Step {
	step := p.steps[n]
	switch {
	case step != nil:
		return step
	case n.Type == tree.StepGroup || n.IsTry():
		step = p.stepOf(n.Parent, scopes)
	case n.Type == tree.TaskGroup:
		step = p.loopOf(n, n.Record.Step, scopes)
	case n.Record.Item == nil:
		step = p.add(n, n.Record.Step, scopes)
		p.setCall(step, n, scopes)
	default:
		if step = p.loopOf(n.Parent, n.Record.Step, scopes); step.ForEach == "" {
			name := strings.TrimPrefix(n.Name, strings.TrimSuffix(n.Parent.Name, "."+n.Record.Step)+".")
			step = &Step{Name: Text(name), Parent: step}
			step.Parent.Steps = append(step.Parent.Steps, step)
		}
		p.setCall(step, n, scopes)
	}
	p.steps[n] = step
	return step
}

// loopOf returns the step of a loop. If the list is not known, that is also the step of its one item.
func (p *planner) loopOf(group *tree.Node, name string, scopes *variables.Scopes) *Step {
	key := loopKey{group, name}
	if p.loops[key] == nil {
		at := slices.IndexFunc(group.Record.Steps, func(planned *orchestratorv1.StepPlan) bool { return planned.Name == name })
		first := group
		if group.Type == tree.StepGroup {
			first = group.LastMember()
		}
		p.loops[key] = p.add(first, name, scopes)
		p.loops[key].Kind, p.loops[key].ForEach = KindLoop, Text(loop.Undecided(group.Record.Steps[at]))
	}
	return p.loops[key]
}

// add gives the entrypoint, a hook, a step or a task its place in the plan.
func (p *planner) add(n *tree.Node, name string, scopes *variables.Scopes) *Step {
	step := &Step{Name: Text(cmp.Or(name, n.TemplateName, "entrypoint"))}
	if n.Parent != nil {
		step.Parent = p.stepOf(n.Parent, scopes)
	}
	switch {
	case n.Hook != "" && n.Parent == nil:
		step.Name, p.plan.Hooks = Text(strings.TrimPrefix(n.Name, p.workflow.Name+".")), append(p.plan.Hooks, step)
	case n.Hook != "":
		step.Name, step.Parent.Hooks = Text(strings.TrimPrefix(n.Name, n.Parent.Name+".")), append(step.Parent.Hooks, step)
	case n.Parent == nil:
		p.plan.Entrypoint = step
	case n.Parent.Type == tree.StepGroup:
		step.Group, step.Parent.Steps = len(n.Boundary.Members), append(step.Parent.Steps, step)
	default:
		step.Parent.Steps = append(step.Parent.Steps, step)
		task := taskOf(n)
		for _, need := range task.Needs {
			step.After = append(step.After, Text(need.Name))
		}
		if _, unmet := task.Chances(p.results(n.Boundary, false)); unmet {
			step.Depends = Text(dependsOf(task))
		}
	}
	return step
}

// setCall says which template a step calls, and on what condition.
func (p *planner) setCall(step *Step, n *tree.Node, scopes *variables.Scopes) {
	step.Node, step.Template, step.Kind = Text(strings.TrimPrefix(n.Name, p.workflow.Name)), Text(n.TemplateName), ""
	if n.ByReference {
		step.Template = Text(n.TemplateSource.GetName()) + "/" + step.Template
	}
	if step.template = n.Template(); step.template != nil {
		step.Kind = string(step.template.Body())
	}
	// The engine has evaluated these conditions, and has reported any error.
	if n.IsCall() && n.Step().When != "" {
		if condition, _ := expression.Substitute(n.Step().When, scopes.Caller(n)); expression.HasUnknown(condition) {
			step.When = Text(condition)
		}
	} else if n.Hook != "" && n.DeclaredHook().Expression != "" {
		scope := scopes.Hooks(n.Parent, status.Unspecified)
		source, _ := expression.Substitute(n.DeclaredHook().Expression, scope)
		if result, _ := expression.EvalText(source, scope); expression.HasUnknown(result) {
			step.When = Text(result)
		}
	}
}
