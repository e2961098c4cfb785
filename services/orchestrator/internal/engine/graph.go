package engine

import (
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// graph is the shape of a DAG template.
type graph struct {
	tasks  []*task
	byName map[string]*task
}

type task struct {
	*spec.Task

	index      int
	needs      []*task
	dependants []*task
}

// rule is read again for its one use, since a parsed rule for each task is much of a large graph's memory.
func (t *task) rule() *expression.Depends {
	rule, _ := expression.ParseDepends(t.Depends)
	return rule
}

// newGraph relies on package lint, or on checkStepNames, for the rules' syntax, the names in them, and the lack of cycles.
func newGraph(dag *spec.DAG) *graph {
	g := &graph{byName: make(map[string]*task, len(dag.Tasks))}
	for i := range dag.Tasks {
		t := &task{Task: &dag.Tasks[i], index: i}
		g.tasks, g.byName[t.Name] = append(g.tasks, t), t
	}
	for _, t := range g.tasks {
		names := slices.Compact(slices.Sorted(slices.Values(t.Dependencies)))
		if t.Depends != "" {
			names = t.rule().Tasks
		}
		for _, name := range names {
			need := g.byName[name]
			t.needs, need.dependants = append(t.needs, need), append(need.dependants, t)
		}
	}
	return g
}

// targets returns the tasks with the given names or, given none, those that nothing depends on.
func (g *graph) targets(names []string) []*task {
	var targets []*task
	for _, name := range names {
		targets = append(targets, g.byName[name])
	}
	for _, t := range g.tasks {
		if len(names) == 0 && len(t.dependants) == 0 {
			targets = append(targets, t)
		}
	}
	return targets
}

// visitUpstream calls visit once for each of the tasks, and for the dependencies of every task for
// which it returns true. Earlier tasks, and their dependencies, come first.
func (g *graph) visitUpstream(tasks []*task, visit func(*task) bool) {
	seen := make([]bool, len(g.tasks))
	stack := slices.Clone(tasks)
	slices.Reverse(stack)
	for len(stack) > 0 {
		t := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[t.index] {
			seen[t.index] = true
			if visit(t) {
				stack = append(stack, t.needs...)
			}
		}
	}
}

// behindCycle returns a task that is in a cycle or depends on one, or nil.
func (g *graph) behindCycle() *task {
	f := newFront(g, g.tasks, func(*task) bool { return false })
	for ; len(f.ready) > 0; f.ready = f.ready[1:] {
		f.pass(f.ready[0].Name)
	}
	if i := slices.IndexFunc(f.awaited, func(count int) bool { return count > 0 }); i >= 0 {
		return g.tasks[i]
	}
	return nil
}

// front is how far one run of a DAG has come.
type front struct {
	graph *graph
	// awaited counts, for each task, the dependencies that have not settled; -1 if no target needs it.
	awaited []int
	// ready holds the tasks that await nothing. Some may have been started since.
	ready []*task
}

func newFront(g *graph, targets []*task, settled func(*task) bool) *front {
	f := &front{graph: g, awaited: slices.Repeat([]int{-1}, len(g.tasks))}
	g.visitUpstream(targets, func(t *task) bool {
		f.awaited[t.index] = 0
		for _, need := range t.needs {
			if !settled(need) {
				f.awaited[t.index]++
			}
		}
		return true
	})
	for _, t := range g.tasks {
		if f.awaited[t.index] == 0 {
			f.ready = append(f.ready, t)
		}
	}
	return f
}

// pass notes that a task has settled.
func (f *front) pass(name string) {
	for _, t := range f.graph.byName[name].dependants {
		if f.awaited[t.index]--; f.awaited[t.index] == 0 {
			f.ready = append(f.ready, t)
		}
	}
}
