package library

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Outline is a Steps or DAG template, indexed.
type Outline struct {
	Template *spec.Template
	Steps    map[string]*spec.Step
	// tagged is set if a step's name or dependencies hold a tag.
	tagged bool
	// resultsUsed names the steps whose result something refers to; "" stands for any step.
	resultsUsed map[string]bool
	graph       *dag.Graph
}

// Outline returns the outline that all nodes of a template share.
func (l *Library) Outline(template *spec.Template) *Outline {
	if l.outlines[template] == nil {
		l.outlines[template] = l.newOutline(template)
	}
	return l.outlines[template]
}

// RenamedOutline makes the outline of one node, from what StepNames gave for it.
func (l *Library) RenamedOutline(template *spec.Template, names map[string]string) *Outline {
	return l.newOutline(renameSteps(template, func(text string) string { return names[text] }))
}

func (l *Library) newOutline(template *spec.Template) *Outline {
	o := &Outline{Template: template, Steps: map[string]*spec.Step{}, resultsUsed: map[string]bool{}}
	for step := range template.Calls() {
		o.Steps[step.Name] = step
		o.tagged = o.tagged || strings.Contains(step.Name, "{{")
	}
	if template.DAG != nil {
		for _, task := range template.DAG.Tasks {
			o.tagged = o.tagged || strings.Contains(task.Depends+strings.Join(task.Dependencies, " "), "{{")
		}
	}
	o.findResultUses(l.Spec.Volumes)
	return o
}

// Graph is for a DAG whose names are final.
func (o *Outline) Graph() *dag.Graph {
	if o.graph == nil {
		o.graph, _ = dag.New(o.Template.DAG) // package lint or StepNames has checked it
	}
	return o.graph
}

// Targets works out the tasks that a DAG is to reach. It gives none if the DAG names none.
func (o *Outline) Targets(scope expression.Scope) ([]string, error) {
	text, err := expression.SubstituteAll(o.Template.DAG.Target, "dag.target", scope)
	if err != nil {
		return nil, err
	}
	targets := strings.Fields(text)
	for _, name := range targets {
		if o.Steps[name] == nil {
			return nil, fmt.Errorf("dag.target: there is no task %q", name)
		}
	}
	return targets, nil
}

// StepNames works out the steps' names and dependencies that hold tags, and returns what each text gave.
func (o *Outline) StepNames(scope expression.Scope) (map[string]string, error) {
	if !o.tagged {
		return nil, nil
	}
	var failure error
	names := map[string]string{}
	named := renameSteps(o.Template, func(text string) string {
		if _, known := names[text]; !known && failure == nil {
			names[text], failure = expression.SubstituteKnown(text, scope)
		}
		return names[text]
	})
	if failure != nil {
		return nil, fmt.Errorf("a step's name or dependencies: %w", failure)
	}
	known := map[string]bool{}
	for step := range named.Calls() {
		if step.Name == "" || known[step.Name] {
			return nil, fmt.Errorf("with its tags replaced, a step's name is empty or used twice: %.100q", step.Name)
		}
		known[step.Name] = true
	}
	if named.DAG != nil {
		if err := dag.Check(named.DAG); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// renameSteps returns a copy of a Steps or DAG template, with each name or dependency that holds a tag replaced.
func renameSteps(template *spec.Template, replace func(text string) string) *spec.Template {
	rename := func(text *string) {
		if strings.Contains(*text, "{{") {
			*text = replace(*text)
		}
	}
	named := *template
	named.Steps = slices.Clone(named.Steps)
	for g, group := range named.Steps {
		named.Steps[g] = slices.Clone(group)
		for i := range group {
			rename(&named.Steps[g][i].Name)
		}
	}
	if named.DAG == nil {
		return &named
	}
	named.DAG = new(*named.DAG)
	named.DAG.Tasks = slices.Clone(named.DAG.Tasks)
	for i := range named.DAG.Tasks {
		task := &named.DAG.Tasks[i]
		rename(&task.Name)
		rename(&task.Depends)
		task.Dependencies = slices.Clone(task.Dependencies)
		for d := range task.Dependencies {
			rename(&task.Dependencies[d])
		}
	}
	return &named
}

// ResultUsed reports whether the template, or a volume of the workflow, refers to a step's standard output.
func (o *Outline) ResultUsed(step string) bool { return o.resultsUsed[""] || o.resultsUsed[step] }

func (o *Outline) findResultUses(volumes []corev1.Volume) {
	note := func(_, text string) { o.noteReferences(text) }
	expression.Walk(o.Template, "", note)
	expression.Walk(volumes, "", note)
	o.noteSources(o.Template.Outputs.Arguments)
	for _, step := range o.Steps {
		o.noteSources(step.Arguments)
		for _, item := range step.WithItems {
			o.noteReferences(string(item))
		}
		for _, hook := range step.Hooks {
			o.noteExpression(hook.Expression)
			o.noteSources(hook.Arguments)
		}
	}
}

func (o *Outline) noteSources(declared spec.Arguments) {
	for _, parameter := range declared.Parameters {
		if parameter.ValueFrom != nil {
			o.noteExpression(parameter.ValueFrom.Expression)
			o.noteReferences(values.Braced(parameter.ValueFrom.Parameter))
		}
	}
	for _, artifact := range declared.Artifacts {
		o.noteExpression(artifact.FromExpression)
	}
}

func (o *Outline) noteExpression(source string) {
	if source != "" {
		o.noteReferences("{{=" + source + " }}")
	}
}

func (o *Outline) noteReferences(text string) {
	for _, path := range expression.TextReferences(text) {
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
