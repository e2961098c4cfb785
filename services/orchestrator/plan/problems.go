package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Problem is a reason for which a step, or the workflow, would end in Error.
type Problem struct {
	Place

	// Step is the first that would, or nil for the workflow. Others counts the rest.
	Step    *Step
	Others  int
	Message Text
}

// Place is where a problem is in the manifests.
type Place struct {
	// Source is the stored template that has Template. It is zero for the workflow.
	Source   definition.Ref
	Template string
	// Field is a path in the template or, if there is none, in the workflow. Its end may not exist.
	Field string
}

func (p *planner) fail(step *Step, n *tree.Node, message string) {
	step.Problem = Text(message)
	place := placeOf(n, n.Type == tree.Skipped)
	if n.Type == tree.StepGroup {
		// Such a message starts with the step that it is about.
		name, rest, _ := strings.Cut(strings.TrimPrefix(message, "step "), ": ")
		place = placeOfStep(n.Boundary, name).at(fieldIn(rest))
	} else if n.Type != tree.Skipped || n.IsCall() {
		place = place.at(fieldIn(message))
	}
	if i, known := p.reported[place]; known {
		p.plan.Problems[i].Others++
	} else if len(p.plan.Problems) < spec.MaxProblems {
		p.reported[place] = len(p.plan.Problems)
		p.plan.Problems = append(p.plan.Problems, Problem{Place: place, Step: step, Message: step.Problem})
	}
}

func (p *planner) failWorkflow(message string) {
	if !slices.ContainsFunc(p.plan.Problems, func(known Problem) bool { return known.Message == Text(message) }) {
		p.plan.Problems = append(p.plan.Problems, Problem{Place: Place{Field: fieldIn(message)}, Message: Text(message)})
	}
}

// fieldIn gives the field that one of the engine's messages starts with, if any.
func fieldIn(message string) string {
	if field, _, found := strings.Cut(message, ": "); found && !strings.Contains(field, " ") {
		return field
	}
	return ""
}

func (p Place) at(field string) Place {
	p.Field = strings.Trim(p.Field+"."+field, ".")
	return p
}

// placeOf finds a node's template, or else the call that made the node.
func placeOf(n *tree.Node, call bool) Place {
	switch n = n.CallNode(); {
	case !call && n.TemplateName != "":
		return Place{Source: definition.Ref{Name: n.TemplateSource.GetName(), ClusterScope: n.TemplateSource.GetClusterScope()}, Template: n.TemplateName}
	case !call && n.IsCall():
		return placeOf(n, true).at("inline")
	case n.IsStep():
		return placeOfStep(n.Boundary, n.Record.Step)
	case n.Parent != nil && n.Hook != "":
		return placeOf(n.Parent, true).at("hooks." + n.Hook)
	case n.Hook != "":
		return Place{Field: "spec.hooks." + n.Hook}
	}
	return Place{Field: "spec.entrypoint"}
}

func placeOfStep(boundary *tree.Node, name string) Place {
	place, template := placeOf(boundary, false), boundary.IndexedTemplate().Template
	if template.DAG != nil {
		return place.at(fmt.Sprintf("dag.tasks[%d]", slices.IndexFunc(template.DAG.Tasks, func(task spec.Task) bool { return task.Name == name })))
	}
	for g, group := range template.Steps {
		if i := slices.IndexFunc(group, func(step spec.Step) bool { return step.Name == name }); i >= 0 {
			return place.at(fmt.Sprintf("steps[%d][%d]", g, i))
		}
	}
	return place
}
