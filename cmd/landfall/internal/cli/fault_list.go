package cli

import (
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// faultList gathers the problems of several documents. A fault that a stored template has by itself
// is listed once, however many of the others borrow it.
type faultList struct {
	problems spec.Problems
	// borrowed holds each such fault as a caller would word it, with its index in problems, or unlisted.
	borrowed map[string]int
}

const unlisted = -1

func isStored(document *spec.Document) bool {
	return document.Workflow != nil && document.Workflow.IsStored()
}

// addStored comes before any addCaller. A fault that is not listed here is listed for its first caller.
func (f *faultList) addStored(stored *spec.Workflow, problems spec.Problems, list bool) {
	if f.borrowed == nil {
		f.borrowed = map[string]int{}
	}
	for _, problem := range problems {
		at := unlisted
		if list {
			at, f.problems = len(f.problems), append(f.problems, problem)
		}
		f.borrowed[lint.Inside(definition.RefTo(stored).String(), "", problem).Message] = at
	}
}

func (f *faultList) addCaller(problems spec.Problems) {
	for _, problem := range problems {
		at, isBorrowed := f.borrowed[problem.Message]
		if isBorrowed && at != unlisted {
			f.problems[at].Warning = f.problems[at].Warning && problem.Warning
			continue
		}
		if isBorrowed {
			f.borrowed[problem.Message] = len(f.problems)
		}
		f.problems = append(f.problems, problem)
	}
}
