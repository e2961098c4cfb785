package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// nameSteps replaces the tags in the names and dependencies of a node's steps, before any of them starts.
// What they gave is recorded, since it must not change while the node lasts.
func (r *Run) nameSteps(n *node) error {
	template := r.template(n)
	if !r.plan.outline(template).tagged {
		return nil
	}
	var failure error
	names, scope := map[string]string{}, r.templateScope(n)
	named := renameSteps(template, func(text string) string {
		if _, known := names[text]; !known && failure == nil {
			names[text], failure = expression.SubstituteKnown(text, scope)
		}
		return names[text]
	})
	if failure != nil {
		return fmt.Errorf("a step's name or dependencies: %w", failure)
	}
	if err := checkStepNames(named); err != nil {
		return err
	}
	n.record.StepNames = names
	return nil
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

// checkStepNames makes the checks that package lint could not, for the tags.
func checkStepNames(template *spec.Template) error {
	known := map[string]bool{}
	for _, step := range stepsOf(template) {
		if step.Name == "" || known[step.Name] {
			return fmt.Errorf("with its tags replaced, a step's name is empty or used twice: %.100q", step.Name)
		}
		known[step.Name] = true
	}
	if template.DAG == nil {
		return nil
	}
	for _, task := range template.DAG.Tasks {
		needs := task.Dependencies
		if task.Depends != "" {
			rule, err := expression.ParseDepends(task.Depends)
			if err != nil {
				return fmt.Errorf("task %.100s: depends: %w", task.Name, err)
			}
			needs = rule.Tasks
		}
		if i := slices.IndexFunc(needs, func(need string) bool { return !known[need] }); i >= 0 {
			return fmt.Errorf("task %.100s depends on %.100q, and there is no such task", task.Name, needs[i])
		}
	}
	if stuck := newGraph(template.DAG).behindCycle(); stuck != nil {
		return fmt.Errorf("task %.100s can never start: with their tags replaced, the dependencies form a cycle", stuck.Name)
	}
	return nil
}
