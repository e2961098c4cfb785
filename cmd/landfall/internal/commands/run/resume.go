package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// checkFrom refuses a value of --from that is neither a step nor a template of the manifests.
func checkFrom(from []string, bundle *manifest.Bundle) error {
	steps, templates := declaredNames(bundle)
	if slices.ContainsFunc(steps, func(name string) bool { return strings.Contains(name, "{{") }) {
		return nil // Only the run can tell.
	}
	for _, value := range from {
		for _, element := range nodeselector.ParsePath(value) {
			if slices.Contains(steps, element.Name) || slices.Contains(templates, value) {
				continue
			}
			if len(steps) == 0 {
				steps = templates
			}
			const most = 20
			advice := cmp.Or(spec.Suggest(element.Name, slices.Values(slices.Concat(steps, templates))), "it has "+strings.Join(steps[:min(len(steps), most)], ", "))
			return usage.Errorf("--from %s: the workflow has no step %q: %s", value, element.Name, advice)
		}
	}
	return nil
}

func declaredNames(bundle *manifest.Bundle) (steps, templates []string) {
	seen := map[string]bool{}
	var add func(*spec.Template)
	add = func(template *spec.Template) {
		for step := range template.Calls() {
			if !seen[step.Name] {
				steps, seen[step.Name] = append(steps, step.Name), true
			}
			if step.Inline != nil {
				add(step.Inline)
			}
		}
	}
	for _, document := range append([]*manifest.Submission{bundle.Workflow}, bundle.Templates...) {
		for _, template := range document.Workflow.Spec.Templates {
			templates = append(templates, template.Name)
			add(&template)
		}
	}
	return steps, templates
}

// reportResume says how much was reused. It fails if a value of --from has met no step of a run that went all the way.
func reportResume(con cli.Console, run *client.Run, from []string) error {
	var reused, all int
	for _, node := range run.Nodes {
		if node.GetResumeNote() != "" {
			if all++; len(node.GetAttempts()) == 0 && node.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED {
				reused++
			}
		}
	}
	if all > 0 {
		fmt.Fprintf(con.Notices, "Reused %d of %d steps.\n", reused, all)
	}
	for _, name := range from {
		if _, err := nodeselector.Steps(run.Nodes, name); err != nil && run.Workflow.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED {
			return usage.Errorf("--from %s has forced nothing: %w", name, err)
		}
	}
	return nil
}
