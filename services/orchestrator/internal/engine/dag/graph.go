// Package dag holds the graph of a DAG template: which tasks are ready, whether a task's `depends` is
// met, and which tasks decide the DAG's outcome. It knows tasks by name, and nothing of nodes.
package dag

import (
	"fmt"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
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

// New relies on package lint, or on Check, for the rules' syntax, the names in them, and the lack of cycles.
func New(declared *spec.DAG) *Graph {
	g := &Graph{byName: make(map[string]*Task, len(declared.Tasks))}
	for i := range declared.Tasks {
		t := &Task{Task: &declared.Tasks[i], index: i}
		g.tasks, g.byName[t.Name] = append(g.tasks, t), t
	}
	for _, t := range g.tasks {
		names := slices.Compact(slices.Sorted(slices.Values(t.Dependencies)))
		if t.Depends != "" {
			names = t.rule().Tasks
		}
		for _, name := range names {
			need := g.byName[name]
			t.Needs, need.Dependants = append(t.Needs, need), append(need.Dependants, t)
		}
	}
	return g
}

// Check makes the checks that package lint could not, of a DAG whose names held tags.
func Check(declared *spec.DAG) error {
	known := map[string]bool{}
	for _, t := range declared.Tasks {
		known[t.Name] = true
	}
	for _, t := range declared.Tasks {
		needs := t.Dependencies
		if t.Depends != "" {
			rule, err := expression.ParseDepends(t.Depends)
			if err != nil {
				return fmt.Errorf("task %.100s: depends: %w", t.Name, err)
			}
			needs = rule.Tasks
		}
		if i := slices.IndexFunc(needs, func(need string) bool { return !known[need] }); i >= 0 {
			return fmt.Errorf("task %.100s depends on %.100q, and there is no such task", t.Name, needs[i])
		}
	}
	g := New(declared)
	f := g.frontier(g.tasks, func(string) bool { return false })
	for ; len(f.Ready) > 0; f.Ready = f.Ready[1:] {
		f.Done(f.Ready[0].Name)
	}
	if i := slices.IndexFunc(f.awaited, func(count int) bool { return count > 0 }); i >= 0 {
		return fmt.Errorf("task %.100s can never start: with their tags replaced, the dependencies form a cycle", g.tasks[i].Name)
	}
	return nil
}

// Task returns the task with a name, or nil.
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
	return g.frontier(g.targets(targets), done)
}

func (g *Graph) frontier(targets []*Task, done func(task string) bool) *Frontier {
	f := &Frontier{graph: g, awaited: slices.Repeat([]int{-1}, len(g.tasks))}
	g.visitUpstream(targets, func(t *Task) bool {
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
