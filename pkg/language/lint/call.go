package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// callee is what a template's callers need to know of it, worked out once.
type callee struct {
	template *spec.Template
	// required are the inputs that have no value of their own.
	required []string
	// results are the variables under steps.X or tasks.X for a call X.
	results *variables
	// checkedWithWorkflowArguments is set once the inputs have been checked against the workflow's arguments.
	checkedWithWorkflowArguments bool

	// document and position say where a named template is.
	document *document
	position int
	// via is, for a template of the library, the field that first led to it.
	via string
}

func newCallee(t *spec.Template) *callee {
	c := &callee{template: t, results: resultVariables(t)}
	for _, p := range t.Inputs.Parameters {
		if p.Value == nil && p.Default == nil && p.ValueFrom == nil {
			c.required = append(c.required, p.Name)
		}
	}
	return c
}

// findTemplate gives nil if the template is missing, or if a tag chooses it.
func (l *linter) findTemplate(field, name string) *callee {
	target := l.document.callees[name]
	if target == nil && !expression.HasTags(name) {
		l.fail(field, "no template is named "+quoted(name), l.suggest(name, maps.Keys(l.document.callees), "add it to spec.templates"))
	}
	if l.via != "" {
		l.queueLibraryTemplate(field, target)
	}
	return target
}

// call is a step or a task, as the others in its template see it.
type call struct {
	// target is nil if it is not known before the run.
	target *callee
	loops  bool
	// position is a step's group, or a task's index.
	position int
}

func (l *linter) newCall(field string, step *spec.Step, position int) *call {
	c := &call{loops: step.Loops(), position: position}
	switch {
	case step.TemplateRef != nil && (step.Template != "" || step.Inline != nil):
		l.fail(field, "calls more than one template", "keep one of template, inline and templateRef")
	case step.Inline != nil:
		if step.Template != "" {
			l.warn(field+".template", "has no effect beside inline", "keep one of the two")
		}
		c.target = newCallee(step.Inline)
	case step.Template != "":
		c.target = l.findTemplate(field+".template", step.Template)
	case step.TemplateRef != nil:
		c.target = l.findByRef(field+".templateRef", step.TemplateRef)
	default:
		l.fail(field, "calls no template", "set template, templateRef or inline")
	}
	return c
}

func countSet(set ...bool) int {
	return len(slices.DeleteFunc(set, func(is bool) bool { return !is }))
}

// step checks what steps and tasks have in common. before is what the step sees of the others.
func (l *linter) step(field string, step *spec.Step, outer scope, before siblings) {
	around := outer
	if step.Loops() {
		around = outer.with(itemVariables(step))
	}
	s := around.with(before)
	l.when(field+".when", step.When, s)

	defer l.narrow(stepReach(step))()
	if step.Loops() {
		l.loop(field, step, outer.with(before))
	}
	l.arguments(field+".arguments", &step.Arguments, s)
	if target := before.self.target; target != nil {
		l.requireInputs(field, target, &step.Arguments, "arguments")
	}

	rest := *step
	rest.Inline, rest.Hooks, rest.When, rest.WithParam, rest.WithSequence = nil, nil, "", "", nil
	checkTags(l, field, &rest, s)
	if step.Inline != nil {
		l.template(field+".inline", step.Inline, s)
	}
	l.exitHandler(field+".onExit", step.OnExit)
	if len(step.Hooks) > 0 {
		before.inHook = true
		l.hooks(field+".hooks", step.Hooks, around.with(before))
		l.stepHooksStatus(field+".hooks", step.Hooks)
	}
}

func (l *linter) when(field, condition string, s scope) {
	l.tags(field, condition, s)
	defer l.atRunTime()()
	l.failIf(field, checkWhen(condition))
}

func checkWhen(condition string) error {
	if expression.HasTags(condition) {
		return expression.CheckWhenSyntax(condition)
	}
	return expression.CheckWhen(condition)
}

// requireInputs checks that the arguments supply the target's inputs. list is their field, for messages.
func (l *linter) requireInputs(field string, target *callee, arguments *spec.Arguments, list string) {
	l.requireArtifacts(field, target.template, arguments, list+".artifacts")
	if len(target.required) == 0 {
		return
	}
	given := map[string]bool{}
	for _, p := range arguments.Parameters {
		if expression.HasTags(p.Name) {
			return
		}
		given[p.Name] = true
	}
	for _, name := range target.required {
		if l.tally.Full(false) {
			return
		}
		if !given[name] {
			message := fmt.Sprintf("the input %s of %s gets no value", quoted(name), describe(target.template))
			l.fail(field, message, "add it to "+list+".parameters, or give the input a default")
		}
	}
}

func describe(t *spec.Template) string {
	if t.Name == "" {
		return "the inline template"
	}
	return "template " + quoted(t.Name)
}
