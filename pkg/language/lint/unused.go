package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// UnusedParameters warns of each name, as given with -p, that the workflow never uses.
// It is silent where it cannot tell, as when the workflow reads all of its parameters at once.
func (o Options) UnusedParameters(wf *spec.Workflow, names []string) spec.Problems {
	if len(names) == 0 {
		return nil
	}
	used := o.run(wf).usage
	if used.all {
		return nil
	}
	var problems spec.Problems
	for _, name := range names {
		if !used.names[name] {
			problems = append(problems, spec.Problem{
				Field:   "spec.arguments.parameters",
				Message: "the workflow never uses the parameter " + quoted(name),
				Fix:     used.nearest(name),
				Warning: true,
			})
		}
	}
	return problems
}

// usage is which of the workflow's parameters are read.
type usage struct {
	names map[string]bool
	// all is set when any of them may be.
	all bool
}

func (u *usage) note(variable string) {
	switch variable {
	case "", "workflow", "workflow.parameters", "workflow.parameters.json":
		u.all = true
	}
	if name, ok := strings.CutPrefix(variable, "workflow.parameters."); ok {
		u.names[name] = true
	}
}

func (u *usage) noteNested(tag expression.Tag) {
	u.all = u.all || strings.Contains(tag.Body, "workflow.parameters")
}

func (u *usage) noteTags(arguments *spec.Arguments) {
	expression.Walk(arguments, "", func(_, text string) {
		for _, path := range expression.TextReferences(text) {
			u.note(strings.Join(path, "."))
		}
	})
}

func (u *usage) nearest(name string) string {
	if fix := spec.Suggest(name, maps.Keys(u.names)); fix != "" {
		return fix
	}
	if len(u.names) == 0 {
		return "it uses none"
	}
	names := slices.Sorted(maps.Keys(u.names))
	return fmt.Sprintf("those that it uses include %q", names[:min(len(names), 10)])
}
