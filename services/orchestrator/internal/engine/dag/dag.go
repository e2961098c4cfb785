// Package dag holds the graph of a DAG template: which tasks are ready, whether a task's `depends` is
// met, and which tasks decide the DAG's outcome. It knows tasks by name, and nothing of nodes.
package dag

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// Graph is the shape of a DAG template. All runs of the template may share it.
type Graph struct {
	tasks  []*Task
	byName map[string]*Task
}

// Task is a task with its edges.
type Task struct {
	*spec.Task

	// Needs are the tasks that it depends on, and Dependants those that depend on it.
	Needs, Dependants []*Task
	index             int
}

// New fails if a rule's syntax is wrong, or a dependency does not exist. Package lint rules that out, and
// cycles too, unless the names held tags.
func New(declared *spec.DAG) (*Graph, error) {
	g := &Graph{byName: make(map[string]*Task, len(declared.Tasks))}
	for i := range declared.Tasks {
		t := &Task{Task: &declared.Tasks[i], index: i}
		g.tasks, g.byName[t.Name] = append(g.tasks, t), t
	}
	for _, t := range g.tasks {
		names := slices.Compact(slices.Sorted(slices.Values(t.Dependencies)))
		if t.Depends != "" {
			rule, err := expression.ParseDepends(t.Depends)
			if err != nil {
				return nil, fmt.Errorf("task %.100s: depends: %w", t.Name, err)
			}
			names = rule.Tasks
		}
		for _, name := range names {
			need := g.byName[name]
			if need == nil {
				return nil, fmt.Errorf("task %.100s depends on %.100q, and there is no such task", t.Name, name)
			}
			t.Needs, need.Dependants = append(t.Needs, need), append(need.Dependants, t)
		}
	}
	return g, nil
}

// Check is New with a check for cycles, for a DAG whose names held tags.
func Check(declared *spec.DAG) error {
	g, err := New(declared)
	if err != nil {
		return err
	}
	f := g.Frontier(slices.Collect(maps.Keys(g.byName)), func(string) bool { return false })
	for ; len(f.Ready) > 0; f.Ready = f.Ready[1:] {
		f.Done(f.Ready[0].Name)
	}
	if i := slices.IndexFunc(f.awaited, func(count int) bool { return count > 0 }); i >= 0 {
		return fmt.Errorf("task %.100s can never start: with their tags replaced, the dependencies form a cycle", g.tasks[i].Name)
	}
	return nil
}

func (g *Graph) Task(name string) *Task { return g.byName[name] }

// targets returns the tasks with the given names or, given none, those that nothing depends on.
func (g *Graph) targets(names []string) []*Task {
	var targets []*Task
	for _, name := range names {
		targets = append(targets, g.byName[name])
	}
	for _, t := range g.tasks {
		if len(names) == 0 && len(t.Dependants) == 0 {
			targets = append(targets, t)
		}
	}
	return targets
}

// visitUpstream calls visit once for each of the tasks, and for the dependencies of every task for
// which it returns true. Earlier tasks, and their dependencies, come first.
func (g *Graph) visitUpstream(tasks []*Task, visit func(*Task) bool) {
	seen := make([]bool, len(g.tasks))
	stack := slices.Clone(tasks)
	slices.Reverse(stack)
	for len(stack) > 0 {
		t := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[t.index] {
			seen[t.index] = true
			if visit(t) {
				stack = append(stack, t.Needs...)
			}
		}
	}
}

// Frontier is how far one run of a DAG has come.
type Frontier struct {
	// Ready holds the tasks that await nothing, for the caller to take from the front. Some may have started already.
	Ready []*Task
	graph *Graph
	// awaited counts, for each task, the dependencies that are not done; -1 if no target needs it.
	awaited []int
}

// Frontier returns that of a run towards some targets, in which some tasks may be done already.
func (g *Graph) Frontier(targets []string, done func(task string) bool) *Frontier {
	f := &Frontier{graph: g, awaited: slices.Repeat([]int{-1}, len(g.tasks))}
	g.visitUpstream(g.targets(targets), func(t *Task) bool {
		f.awaited[t.index] = 0
		for _, need := range t.Needs {
			if !done(need.Name) {
				f.awaited[t.index]++
			}
		}
		return true
	})
	for _, t := range g.tasks {
		if f.awaited[t.index] == 0 {
			f.Ready = append(f.Ready, t)
		}
	}
	return f
}

// Done notes that a task no longer holds up its dependants.
func (f *Frontier) Done(task string) {
	for _, t := range f.graph.byName[task].Dependants {
		if f.awaited[t.index]--; f.awaited[t.index] == 0 {
			f.Ready = append(f.Ready, t)
		}
	}
}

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

// Met decides whether a task whose dependencies are all done is to run.
func (t *Task) Met(results Results) bool {
	if t.Depends != "" {
		rule, _ := expression.ParseDepends(t.Depends) // again, since keeping each task's would be much of a large graph's memory
		return rule.Holds(func(term expression.Term) bool { return results(term.Task).is(term.Outcome) })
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
