package manifest

import (
	"fmt"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Report prints problems on standard error, and fails unless all are warnings.
func Report(c cli.Console, problems spec.Problems) error {
	fmt.Fprint(c.Stderr, render.Problems(problems, c.Style(c.Stderr)))
	return Err(problems)
}

// Err is the error that follows a list of problems, or nil if all are warnings.
func Err(problems spec.Problems) error {
	count := 0
	for _, problem := range problems {
		if !problem.Warning {
			count++
		}
	}
	switch count {
	case 0:
		return nil
	case 1:
		return usage.Errorf("the input has 1 problem")
	}
	return usage.Errorf("the input has %d problems", count)
}

// ProblemAt gives a problem the file and line of its field in a document.
func ProblemAt(document *spec.Document, problem spec.Problem) spec.Problems {
	return document.Locate(spec.Problems{problem})
}

// CheckNamespace gives a problem if a manifest and --namespace name different namespaces.
func CheckNamespace(g *cli.Globals, namespace string) spec.Problems {
	if g.NamespaceFlag == "" || namespace == "" || namespace == g.NamespaceFlag {
		return nil
	}
	return spec.Problems{{
		Field: "metadata.namespace", Message: fmt.Sprintf("is %q, but --namespace is %q", namespace, g.NamespaceFlag), Fix: "remove one of them",
	}}
}

// ProblemList gathers the problems of several documents. A problem in a stored template is listed
// once, and not again for each document that calls the template.
type ProblemList struct {
	Problems spec.Problems
	// inTemplates maps each such problem, by its message in a caller's check, to its index in Problems or to unlisted.
	inTemplates map[string]int
}

const unlisted = -1

// AddTemplate must come before any AddCaller. Unless list is set, a problem is listed only for its first caller.
func (l *ProblemList) AddTemplate(stored *spec.Workflow, problems spec.Problems, list bool) {
	if l.inTemplates == nil {
		l.inTemplates = map[string]int{}
	}
	for _, problem := range problems {
		at := unlisted
		if list {
			at, l.Problems = len(l.Problems), append(l.Problems, problem)
		}
		l.inTemplates[lint.Inside(definition.RefTo(stored).String(), "", problem).Message] = at
	}
}

// AddCaller adds the problems of a document that may call the templates.
func (l *ProblemList) AddCaller(problems spec.Problems) {
	for _, problem := range problems {
		at, inTemplate := l.inTemplates[problem.Message]
		if inTemplate && at != unlisted {
			l.Problems[at].Warning = l.Problems[at].Warning && problem.Warning
			continue
		}
		if inTemplate {
			l.inTemplates[problem.Message] = len(l.Problems)
		}
		l.Problems = append(l.Problems, problem)
	}
}
