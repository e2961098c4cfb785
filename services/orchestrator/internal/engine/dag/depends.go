package dag

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// maxNamedDependencies is how many dependencies an omitted task's message describes.
const maxNamedDependencies = 5

// Result is how a task, or one item of its loop, stands. The zero value is for one that never started.
type Result struct {
	Phase landfallv1.Phase
	// Reused is set for a result of an earlier workflow, which shows as Skipped and counts as Succeeded.
	Reused   bool
	Daemoned bool
	// Items is nil unless the task has a loop with items.
	Items iter.Seq[Result]
}

// Results gives the result of each task in one run of a DAG.
type Results func(task string) Result

func (r Result) is(outcome expression.Outcome) bool {
	switch outcome {
	case expression.Passed:
		return r.Phase == status.Succeeded || r.Phase == status.Skipped || r.is(expression.Daemoned)
	case expression.Daemoned:
		return r.Daemoned || r.anyItem(func(item Result) bool { return item.Daemoned })
	case expression.Succeeded:
		return r.Phase == status.Succeeded || r.Reused
	case expression.Errored:
		return r.Phase == status.Errored
	case expression.AnySucceeded:
		return r.anyItem(func(item Result) bool { return item.is(expression.Succeeded) })
	case expression.AllFailed:
		return r.Items != nil && !r.anyItem(func(item Result) bool { return item.Phase != status.Failed })
	default:
		return !r.Reused && string(outcome) == status.Name(r.Phase)
	}
}

func (r Result) anyItem(matches func(Result) bool) bool {
	if r.Items == nil {
		return false
	}
	for item := range r.Items {
		if matches(item) {
			return true
		}
	}
	return false
}

// rule is parsed again for its one use, since a parsed rule for each task is much of a large graph's memory.
func (t *Task) rule() *expression.Depends {
	rule, _ := expression.ParseDepends(t.Depends)
	return rule
}

// Met decides whether a task whose dependencies are all done is to run.
func (t *Task) Met(results Results) bool {
	if t.Depends != "" {
		return t.rule().Holds(func(term expression.Term) bool { return results(term.Task).is(term.Outcome) })
	}
	return !slices.ContainsFunc(t.Needs, func(need *Task) bool { return !need.satisfies(results) })
}

// satisfies reports whether a task lets those that list it under `dependencies` run.
func (t *Task) satisfies(results Results) bool {
	result := results(t.Name)
	return result.is(expression.Passed) || status.Tolerated(result.Phase, t.ContinueOn)
}

// WhyOmitted says how the dependencies ended, after Argo's words for an omission.
func (t *Task) WhyOmitted(results Results) string {
	var facts []string
	for _, need := range t.Needs {
		if len(facts) == maxNamedDependencies {
			facts = append(facts, "…")
			break
		}
		if t.Depends != "" || !need.satisfies(results) {
			facts = append(facts, need.Name+" is "+status.Name(results(need.Name).Phase))
		}
	}
	message := "omitted: depends condition not met: " + strings.Join(facts, ", ")
	if t.Depends != "" {
		message += fmt.Sprintf(", and it needs %.200q", t.Depends)
	}
	return message
}

// Decisive names the tasks that a DAG's outcome comes from. A target that did not run takes a failure
// from upstream, while one that ran speaks for itself: so a task that handles a failure clears it on its branch.
func (g *Graph) Decisive(targets []string, results Results) (tasks []string) {
	g.visitUpstream(g.targets(targets), func(t *Task) bool {
		result := results(t.Name)
		if result.Phase == status.Unspecified {
			return true // The DAG was cut short.
		}
		tasks = append(tasks, t.Name)
		return (result.Phase == status.Skipped && !result.Reused) || result.Phase == status.Omitted
	})
	return tasks
}
