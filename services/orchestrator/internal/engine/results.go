package engine

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// findResultUses notes whose standard output the template, or a volume of the workflow, refers to.
// Only that is captured: most steps print logs, which may be of any size.
func (o *outline) findResultUses(template *spec.Template, volumes []corev1.Volume) {
	note := func(_, text string) { o.noteReferences(expression.TextReferences(text)) }
	expression.Walk(template, "", note)
	expression.Walk(volumes, "", note)
	o.noteSources(template.Outputs.Arguments)
	for _, step := range o.steps {
		o.noteSources(step.Arguments)
		for _, item := range step.WithItems {
			o.noteReferences(expression.TextReferences(string(item)))
		}
		for _, hook := range step.Hooks {
			o.noteExpression(hook.Expression)
			o.noteSources(hook.Arguments)
		}
	}
}

func (o *outline) noteSources(values spec.Arguments) {
	for _, parameter := range values.Parameters {
		if parameter.ValueFrom != nil {
			o.noteExpression(parameter.ValueFrom.Expression)
			o.noteReferences(expression.TextReferences(braced(parameter.ValueFrom.Parameter)))
		}
	}
	for _, artifact := range values.Artifacts {
		o.noteExpression(artifact.FromExpression)
	}
}

func (o *outline) noteExpression(source string) {
	if source != "" {
		o.noteReferences(expression.TextReferences("{{=" + source + " }}"))
	}
}

func (o *outline) noteReferences(references [][]string) {
	for _, path := range references {
		switch {
		case len(path) > 0 && path[0] != "steps" && path[0] != "tasks":
		case len(path) < 2:
			o.resultsUsed[""] = true
		case isPrefix(path[2:], "outputs", "result"):
			o.resultsUsed[path[1]] = true
		}
	}
}

func isPrefix(path []string, of ...string) bool {
	return len(path) <= len(of) && slices.Equal(path, of[:len(path)])
}

func (r *Run) resultUsed(n *node) bool {
	template := r.template(n)
	if template.Memoize != nil || template.HTTP != nil || template.Data != nil ||
		(template.Metrics != nil && strings.Contains(toJSON(template.Metrics), "outputs.result")) {
		return true
	}
	if n.isTry() {
		n = n.parent
	}
	if !n.isCall() {
		return false
	}
	used := r.outline(n.boundary).resultsUsed
	return used[""] || used[n.record.Step]
}
