package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func (l *linter) hooks(field string, hooks spec.Hooks, s scope) {
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		hook, at := hooks[name], field+"."+name
		if name != spec.ExitHook && strings.TrimSpace(hook.Expression) == "" {
			l.fail(at+".expression", "is missing", `only the hook named "exit" needs none`)
		}
		l.bareExpression(at+".expression", hook.Expression, s)
		l.tags(at+".expression", hook.Expression, s)
		l.hookCall(at, name, hook, s)
	}
}

// hookCall checks what matters only once the hook fires.
func (l *linter) hookCall(field, name string, hook spec.Hook, s scope) {
	defer l.narrow(hookReach(hook))()
	l.arguments(field+".arguments", &hook.Arguments, s)
	hook.Expression = ""
	checkTags(l, field, &hook, s)
	defer l.atRunTime()()
	l.hookTemplate(field, name, &hook)
}

func (l *linter) hookTemplate(field, name string, hook *spec.Hook) {
	switch {
	case hook.TemplateRef != nil && hook.Template != "":
		l.fail(field, "calls more than one template", "keep one of template and templateRef")
	case hook.TemplateRef != nil:
		if target := l.findByRef(field+".templateRef", hook.TemplateRef); target != nil && takesWorkflowArguments(name, hook) {
			l.requireWorkflowArguments(field, target)
		} else if target != nil {
			l.requireInputs(field, target, &hook.Arguments, "arguments")
		}
	case hook.Template == "":
		l.fail(field, "calls no template", "set template or templateRef")
	case takesWorkflowArguments(name, hook):
		l.exitHandler(field+".template", hook.Template)
	default:
		if target := l.findTemplate(field+".template", hook.Template); target != nil {
			l.requireInputs(field, target, &hook.Arguments, "arguments")
		}
	}
}

func takesWorkflowArguments(name string, hook *spec.Hook) bool {
	return name == spec.ExitHook && len(hook.Arguments.Parameters)+len(hook.Arguments.Artifacts) == 0
}

// stepHooksStatus warns of a step's hook that waits for the workflow's ending, which waits for the step.
func (l *linter) stepHooksStatus(field string, hooks spec.Hooks) {
	if l.inHandler {
		return
	}
	warn := func(field, text string) {
		if slices.ContainsFunc(expression.TextReferences(text), isWorkflowStatus) {
			l.warn(field, `workflow.status is still "Running" whenever a step's hook reads it`,
				`use the step's own status, as in steps['NAME'].status or tasks['NAME'].status, or move the hook to spec.hooks`)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		hook, at := hooks[name], field+"."+name
		warn(at+".expression", "{{="+hook.Expression+" }}")
		expression.Walk(hook.Arguments, at+".arguments", warn)
	}
}

func isWorkflowStatus(path []string) bool { return slices.Equal(path, []string{"workflow", "status"}) }
