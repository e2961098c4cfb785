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

// IndexedTemplate is a Steps or DAG template, with its steps by name and what else follows from its text.
type IndexedTemplate struct {
	Template *spec.Template
	Steps    map[string]*spec.Step
	// tagged is set if a step's name or dependencies hold a tag.
	tagged bool
	// resultsUsed names the steps whose result something refers to; "" stands for any step.
	resultsUsed map[string]bool
	graph       *dag.Graph
}

// Index returns the IndexedTemplate that all nodes of a template share.
func (l *Library) Index(template *spec.Template) *IndexedTemplate {
	if l.indexed[template] == nil {
		l.indexed[template] = l.newIndex(template)
	}
	return l.indexed[template]
}

// IndexRenamed makes the IndexedTemplate of one node, from what StepNames gave for it.
func (l *Library) IndexRenamed(template *spec.Template, names map[string]string) *IndexedTemplate {
	return l.newIndex(renameSteps(template, func(text string) string { return names[text] }))
}

func (l *Library) newIndex(template *spec.Template) *IndexedTemplate {
	t := &IndexedTemplate{Template: template, Steps: map[string]*spec.Step{}, resultsUsed: map[string]bool{}}
	for step := range template.Calls() {
		t.Steps[step.Name] = step
		t.tagged = t.tagged || strings.Contains(step.Name, "{{")
	}
	if template.DAG != nil {
		for _, task := range template.DAG.Tasks {
			t.tagged = t.tagged || strings.Contains(task.Depends+strings.Join(task.Dependencies, " "), "{{")
		}
	}
	t.findResultUses(l.Spec.Volumes)
	return t
}

// Graph is for a DAG whose names are final.
func (t *IndexedTemplate) Graph() *dag.Graph {
	if t.graph == nil {
		t.graph, _ = dag.New(t.Template.DAG) // package lint or StepNames has checked it
	}
	return t.graph
}

// Targets works out the tasks that a DAG is to reach. It gives none if the DAG names none.
func (t *IndexedTemplate) Targets(scope expression.Scope) ([]string, error) {
	text, err := expression.SubstituteAll(t.Template.DAG.Target, "dag.target", scope)
	if err != nil {
		return nil, err
	}
	targets := strings.Fields(text)
	for _, name := range targets {
		if t.Steps[name] == nil {
			return nil, fmt.Errorf("dag.target: there is no task %q", name)
		}
	}
	return targets, nil
}

// StepNames works out the steps' names and dependencies that hold tags, and returns what each text gave.
func (t *IndexedTemplate) StepNames(scope expression.Scope) (map[string]string, error) {
	if !t.tagged {
		return nil, nil
	}
	var failure error
	names := map[string]string{}
	named := renameSteps(t.Template, func(text string) string {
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
func (t *IndexedTemplate) ResultUsed(step string) bool {
	return t.resultsUsed[""] || t.resultsUsed[step]
}

func (t *IndexedTemplate) findResultUses(volumes []corev1.Volume) {
	note := func(_, text string) { t.noteReferences(text) }
	expression.Walk(t.Template, "", note)
	expression.Walk(volumes, "", note)
	t.noteSources(t.Template.Outputs.Arguments)
	for _, step := range t.Steps {
		t.noteSources(step.Arguments)
		for _, item := range step.WithItems {
			t.noteReferences(string(item))
		}
		for _, hook := range step.Hooks {
			t.noteExpression(hook.Expression)
			t.noteSources(hook.Arguments)
		}
	}
}

func (t *IndexedTemplate) noteSources(declared spec.Arguments) {
	for _, parameter := range declared.Parameters {
		if parameter.ValueFrom != nil {
			t.noteExpression(parameter.ValueFrom.Expression)
			t.noteReferences(values.Braced(parameter.ValueFrom.Parameter))
		}
	}
	for _, artifact := range declared.Artifacts {
		t.noteExpression(artifact.FromExpression)
	}
}

func (t *IndexedTemplate) noteExpression(source string) {
	if source != "" {
		t.noteReferences("{{=" + source + " }}")
	}
}

func (t *IndexedTemplate) noteReferences(text string) {
	for _, path := range expression.TextReferences(text) {
		switch {
		case len(path) > 0 && path[0] != "steps" && path[0] != "tasks":
		case len(path) < 2:
			t.resultsUsed[""] = true
		case isPrefix(path[2:], "outputs", "result"):
			t.resultsUsed[path[1]] = true
		}
	}
}

func isPrefix(path []string, of ...string) bool {
	return len(path) <= len(of) && slices.Equal(path, of[:len(path)])
}
