package lint

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// parameters checks what inputs, arguments and outputs have in common, and then calls check on each.
func (l *linter) parameters(field string, values *spec.Arguments, check func(field string, p *spec.Parameter)) {
	names := uniqueNames{}
	for i := range values.Parameters {
		p, at := &values.Parameters[i], index(field+".parameters", i)
		if !expression.HasTags(p.Name) {
			l.name(at, p.Name, valueName, names)
		}
		if p.ValueFrom != nil && p.ValueFrom.Event != "" {
			l.fail(at+".valueFrom.event", "only a WorkflowEventBinding has an event", "move it to the binding's submit.arguments")
		}
		if p.ValueFrom != nil {
			l.configMapKey(at+".valueFrom.configMapKeyRef", p.ValueFrom.ConfigMapKeyRef)
		}
		check(at, p)
	}
}

func (l *linter) inputs(field string, inputs *spec.Arguments) {
	l.parameters(field, inputs, func(field string, p *spec.Parameter) {
		if p.ValueFrom != nil && !comesFromOutside(p.ValueFrom) {
			l.warn(field+".valueFrom", "has no effect on an input", "pass the value as an argument, or set default")
		}
	})
}

// inputTags checks the tags of a template's inputs. What an argument replaces is never looked at.
func (l *linter) inputTags(field string, t *spec.Template, s scope) {
	for i := range t.Inputs.Parameters {
		p := &t.Inputs.Parameters[i]
		l.fallback(t, input{name: p.Name}, func() { checkTags(l, index(field+".parameters", i), p, s) })
	}
	for i, a := range t.Inputs.Artifacts {
		at, location := index(field+".artifacts", i), a.ArtifactLocation
		a.ArtifactLocation = spec.ArtifactLocation{}
		checkTags(l, at, &a, s)
		l.fallback(t, input{name: a.Name, artifact: true}, func() { checkTags(l, at, &location, s) })
	}
}

// fallback checks the value that an input has when it gets no argument.
func (l *linter) fallback(t *spec.Template, in input, check func()) {
	replaced := l.routes.all[t][in]
	if replaced && l.via != "" {
		return
	}
	passed := l.routes.always[t]
	defer l.leniently(replaced || l.Purpose == Submit && (passed == nil || passed[in]))()
	check()
}

func (l *linter) arguments(field string, arguments *spec.Arguments, s scope) {
	ofWorkflow := field == "spec.arguments"
	// Whoever submits the workflow, or a base that is not at hand, may still give the value.
	mayLackValues := ofWorkflow && (l.stored || l.Purpose == Review || l.wf.Spec.WorkflowTemplateRef != nil)
	l.artifactArguments(field, arguments, ofWorkflow && l.stored, s)
	l.parameters(field, arguments, func(at string, p *spec.Parameter) {
		switch {
		case p.ValueFrom != nil && !comesFromOutside(p.ValueFrom):
			l.fail(at+".valueFrom", "an argument cannot take its value from there", "set value, which may hold tags")
		case p.Value == nil && p.ValueFrom == nil && !mayLackValues:
			fix := "set value"
			if ofWorkflow {
				fix += ", or pass -p " + p.Name + "=VALUE"
			}
			l.fail(at, "the parameter "+quoted(p.Name)+" has no value", fix)
		case p.Value != nil && p.Enum != nil && !slices.Contains(p.Enum, *p.Value) && !expression.HasTags(string(*p.Value)):
			l.fail(at+".value", quoted(string(*p.Value))+" is not in the enum of "+quoted(p.Name),
				fmt.Sprintf("use one of %.60q", p.Enum[:min(len(p.Enum), 20)]))
		}
	})
}

func (l *linter) configMapKey(field string, selector *corev1.ConfigMapKeySelector) {
	if selector != nil {
		l.required(field+".name", selector.Name, "name the ConfigMap")
		l.required(field+".key", selector.Key, "name one of the ConfigMap's keys")
	}
}

func comesFromOutside(from *spec.ValueFrom) bool {
	return from.ConfigMapKeyRef != nil || from.Event != "" || from.Supplied != nil
}

func (l *linter) outputs(field string, t *spec.Template, s scope) {
	checkTags(l, field, &t.Outputs, s)
	l.parameters(field, &t.Outputs.Arguments, func(field string, p *spec.Parameter) {
		l.globalName(field+".globalName", p.GlobalName)
		switch {
		case p.Value != nil && p.ValueFrom != nil:
			l.fail(field, "has both value and valueFrom", "for a fallback, use valueFrom.default")
		case p.ValueFrom != nil:
			l.outputSource(field+".valueFrom", p.ValueFrom, t.Body())
			l.bareExpression(field+".valueFrom.expression", p.ValueFrom.Expression, s)
		case p.Value == nil:
			l.fail(field, "the output "+quoted(p.Name)+" has no value", "set valueFrom or value")
		}
	})
}

// outputSources are the fields of valueFrom that each body can serve. One that is not here takes any.
var outputSources = map[spec.Body][]string{
	spec.BodyContainer:    {"path"},
	spec.BodyContainerSet: {"path"},
	spec.BodyScript:       {"path"},
	spec.BodyDAG:          {"parameter", "expression"},
	spec.BodySteps:        {"parameter", "expression"},
	spec.BodyResource:     {"jsonPath", "jqFilter"},
}

func (l *linter) outputSource(field string, from *spec.ValueFrom, body spec.Body) {
	allowed, fix := outputSources[body], ""
	if allowed != nil {
		fix = fmt.Sprintf("a %s template takes one of %q", body, allowed)
	}
	switch set := sourcesOf(from); {
	case len(set) == 0:
		l.fail(field, "does not say where the value comes from", fix)
	case len(set) > 1:
		l.fail(field, fmt.Sprintf("has both %s and %s", set[0], set[1]), "keep one")
	case allowed != nil && !slices.Contains(allowed, set[0]):
		l.fail(field+"."+set[0], "does not apply to this template", fix)
	}
}

func sourcesOf(from *spec.ValueFrom) []string {
	return namesOfSet([]option{
		{"path", from.Path != ""},
		{"parameter", from.Parameter != ""},
		{"expression", from.Expression != ""},
		{"jsonPath", from.JSONPath != ""},
		{"jqFilter", from.JQFilter != ""},
		{"supplied", from.Supplied != nil},
	})
}

// option is one of several fields of which at most one should be set.
type option struct {
	name string
	set  bool
}

func namesOfSet(options []option) (names []string) {
	for _, o := range options {
		if o.set {
			names = append(names, o.name)
		}
	}
	return names
}

func (l *linter) globalName(field, name string) {
	if name != "" && !expression.HasTags(name) {
		l.spelling(field, name, valueName)
	}
}
