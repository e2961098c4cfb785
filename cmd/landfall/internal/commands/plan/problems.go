package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/plan"
)

// report prints each problem at its line, and fails if there are any.
func report(con cli.Console, bundle *manifest.Bundle, problems []plan.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	var located spec.Problems
	for _, problem := range problems {
		found := locate(bundle, problem.Place)
		found.Field, found.Message = "", subject(problem)+" would end in Error: "+problem.Message.String()
		located = append(located, found)
	}
	fmt.Fprint(con.Stderr, render.Problems(located, con.Style(con.Stderr)))
	return fmt.Errorf("the plan has %s", count(len(problems), "problem"))
}

func subject(problem plan.Problem) string {
	if problem.Step == nil {
		return "the workflow"
	}
	text := "step " + problem.Step.Path().String()
	if problem.Others > 0 {
		text += fmt.Sprintf(" and %d more", problem.Others)
	}
	for at := problem.Step; at != nil; at = at.Parent {
		if at.Conditional() {
			return text + ", if reached,"
		}
	}
	return text
}

// locate gives a problem with only a file and a line. The workflow's own templates may be in the stored one that it is an instance of.
func locate(bundle *manifest.Bundle, place plan.Place) spec.Problem {
	own := bundle.Workflow
	candidates := []*manifest.Submission{own}
	if place.Source != (definition.Ref{}) {
		candidates = nil
	} else if base := own.Workflow.Spec.WorkflowTemplateRef; base != nil {
		place.Source = *base
	}
	for _, template := range bundle.Templates {
		if definition.RefTo(template.Workflow) == place.Source {
			candidates = append(candidates, template)
		}
	}
	for _, candidate := range candidates {
		if i := slices.IndexFunc(candidate.Workflow.Spec.Templates, func(t spec.Template) bool { return t.Name == place.Template }); i >= 0 && place.Template != "" {
			return at(candidate, strings.TrimSuffix(fmt.Sprintf("spec.templates[%d].%s", i, place.Field), "."))
		}
	}
	return at(own, place.Field)
}

func at(sub *manifest.Submission, field string) spec.Problem {
	problems := spec.Problems{{Field: field}}
	if sub.Document.CronWorkflow != nil {
		problems = lint.InCron(problems)
	}
	return sub.Document.Locate(problems)[0]
}
