package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

var eventVariables = []string{"payload", "metadata", "discriminator", "namespace"}

// EventBinding gives the problems of a WorkflowEventBinding. Its template is looked up at each event.
func EventBinding(binding *spec.EventBinding) spec.Problems {
	l := &linter{wf: &spec.Workflow{ObjectMeta: binding.ObjectMeta}}
	l.metadata()
	l.eventExpression("spec.event.selector", binding.Spec.Event.Selector)
	submit := binding.Spec.Submit
	if submit == nil {
		l.warn("spec.submit", "is missing, so events start nothing", "add one with a workflowTemplateRef")
		return l.problems
	}
	l.required("spec.submit.workflowTemplateRef.name", submit.WorkflowTemplateRef.Name, "name the stored template")
	l.eventMetadata(submit)
	for i, parameter := range submit.Arguments.Parameters {
		field := index("spec.submit.arguments.parameters", i)
		l.required(field+".name", parameter.Name, "name the workflow's parameter")
		if parameter.ValueFrom != nil {
			l.eventExpression(field+".valueFrom.event", parameter.ValueFrom.Event)
		} else if parameter.Value == nil {
			l.fail(field, "has no value", "set valueFrom.event or value")
		}
	}
	if len(submit.Arguments.Artifacts) > 0 {
		l.warn("spec.submit.arguments.artifacts", "has no effect", "put them in the stored template")
	}
	return l.problems
}

func (l *linter) eventMetadata(submit *spec.EventSubmit) {
	const field = "spec.submit.metadata."
	meta := &submit.Metadata
	if meta.Name != "" {
		l.eventExpression(field+"name", meta.Name)
	}
	if meta.GenerateName != "" {
		l.eventExpression(field+"generateName", meta.GenerateName)
	}
	for _, key := range slices.Sorted(maps.Keys(meta.Labels)) {
		l.labels(field+"labels", map[string]string{key: ""}, false)
		l.eventExpression(field+"labels."+key, meta.Labels[key])
	}
	for _, key := range slices.Sorted(maps.Keys(meta.Annotations)) {
		l.eventExpression(field+"annotations."+key, meta.Annotations[key])
	}
}

func (l *linter) eventExpression(field, source string) {
	if source == "" {
		l.fail(field, "is missing", "write an expression, such as payload.message")
		return
	}
	for _, path := range l.compile(field, source) {
		if len(path) > 0 && !slices.Contains(eventVariables, path[0]) {
			l.fail(field, quoted(path[0])+" is not known here",
				"this is an expression: put quotes around plain text, or use "+strings.Join(eventVariables, ", "))
			return
		}
	}
}
