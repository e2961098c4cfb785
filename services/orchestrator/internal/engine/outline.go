package engine

import (
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// outline is a Steps or DAG template, indexed.
type outline struct {
	template *spec.Template
	steps    map[string]*spec.Step
	// tagged is set if a step's name or dependencies hold a tag, so that each node has an outline of its own.
	tagged bool
	// resultsUsed names the steps whose result something refers to; "" stands for any step.
	resultsUsed map[string]bool
	shape       *graph
}

func (p *plan) outline(template *spec.Template) *outline {
	if p.outlines[template] == nil {
		p.outlines[template] = p.newOutline(template)
	}
	return p.outlines[template]
}

func (p *plan) newOutline(template *spec.Template) *outline {
	o := &outline{template: template, steps: map[string]*spec.Step{}, resultsUsed: map[string]bool{}}
	for _, step := range stepsOf(template) {
		o.steps[step.Name] = step
		o.tagged = o.tagged || strings.Contains(step.Name, "{{")
	}
	if template.DAG != nil {
		for _, task := range template.DAG.Tasks {
			o.tagged = o.tagged || strings.Contains(task.Depends+strings.Join(task.Dependencies, " "), "{{")
		}
	}
	o.findResultUses(template, p.spec.Volumes)
	return o
}

// graph is for a DAG whose names are final.
func (o *outline) graph() *graph {
	if o.shape == nil {
		o.shape = newGraph(o.template.DAG)
	}
	return o.shape
}

// stepsOf returns a template's steps or tasks.
func stepsOf(template *spec.Template) (steps []*spec.Step) {
	for _, group := range template.Steps {
		for i := range group {
			steps = append(steps, &group[i])
		}
	}
	for i := 0; template.DAG != nil && i < len(template.DAG.Tasks); i++ {
		steps = append(steps, &template.DAG.Tasks[i].Step)
	}
	return steps
}

// template returns the template that a node runs; nil for a group, or if it could not be found.
func (r *Run) template(n *node) *spec.Template {
	switch {
	case n.TemplateName != "":
		return r.plan.find(n.TemplateSource, n.TemplateName)
	case n.isTry():
		return r.template(n.parent)
	case n.isCall():
		return r.stepOf(n).Inline
	}
	return nil
}

func (r *Run) outline(boundary *node) *outline {
	names, f := boundary.record.StepNames, boundary.frame
	if len(names) == 0 {
		return r.plan.outline(r.template(boundary))
	}
	if f.outline == nil {
		f.outline = r.plan.newOutline(renameSteps(r.template(boundary), func(text string) string { return names[text] }))
	}
	return f.outline
}

// stepOf returns the step or task that made a node.
func (r *Run) stepOf(n *node) *spec.Step { return r.outline(n.boundary).steps[n.record.Step] }
