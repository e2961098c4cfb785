package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

func (p *planner) MayBeMet(n *tree.Node, t *dag.Task) bool {
	met, _ := t.Chances(p.results(n, true))
	return met
}

func taskOf(n *tree.Node) *dag.Task { return n.Boundary.IndexedTemplate().Graph().Task(n.Record.Step) }

// dependsOf gives a task's dependencies as a rule.
func dependsOf(task *dag.Task) string {
	if task.Depends != "" {
		return task.Depends
	}
	return strings.Join(task.Dependencies, " && ")
}

type endingsKey struct {
	loop     *Step
	failures bool
}

// results gives the ways in which each task of a DAG node may end: if steps may fail, or if none does.
func (p *planner) results(n *tree.Node, failures bool) func(task string) []dag.Result {
	return func(task string) []dag.Result {
		node := n.Steps.Node(task)
		step := p.steps[node]
		if node.Phase == status.Omitted {
			return []dag.Result{{Phase: status.Omitted}}
		}
		results := callResults(step, failures)
		if node.Type == tree.TaskGroup {
			key := endingsKey{step, failures}
			if p.endings[key] == nil {
				p.endings[key] = slices.Clip(loopResults(step, failures))
			}
			results = p.endings[key]
		}
		if step.Depends != "" || failures && len(step.After) > 0 {
			results = append(results, dag.Result{Phase: status.Omitted})
		}
		return results
	}
}

func callResults(step *Step, failures bool) (results []dag.Result) {
	if step.Skipped != "" || step.When != "" {
		if results = append(results, dag.Result{Phase: status.Skipped}); step.Skipped != "" {
			return results
		}
	}
	daemon := step.template != nil && ptr.Deref(step.template.Daemon, false)
	if daemon || step.template == nil {
		results = append(results, dag.Result{Phase: status.Running, Daemoned: true})
	}
	if !daemon {
		results = append(results, dag.Result{Phase: status.Succeeded})
	}
	if failures {
		results = append(results, dag.Result{Phase: status.Failed}, dag.Result{Phase: status.Errored})
	}
	return results
}

// loopResults has results for each set of the ways in which items may end. A loop takes the phase of its last bad item.
func loopResults(loop *Step, failures bool) (results []dag.Result) {
	items := loop.Steps
	if loop.ForEach != "" {
		items, results = []*Step{loop}, []dag.Result{{Phase: status.Skipped}} // Its list may be empty.
	}
	var ways []dag.Result
	oneMustRun := false
	for _, item := range items {
		oneMustRun = oneMustRun || item.Skipped == "" && item.When == ""
		for _, way := range callResults(item, failures) {
			if !slices.ContainsFunc(ways, func(other dag.Result) bool { return other.Phase == way.Phase }) {
				ways = append(ways, way)
			}
		}
	}
	for set := 1; set < 1<<len(ways); set++ {
		var chosen []dag.Result
		for i, way := range ways {
			if set>>i&1 == 1 {
				chosen = append(chosen, way)
			}
		}
		if oneMustRun && len(chosen) == 1 && chosen[0].Phase == status.Skipped {
			continue
		}
		bad := slices.DeleteFunc(slices.Clone(chosen), func(way dag.Result) bool { return !status.EndedBadly(way.Phase) })
		if len(bad) == 0 {
			bad = []dag.Result{{Phase: status.Succeeded}}
		}
		for _, last := range bad {
			results = append(results, dag.Result{Phase: last.Phase, Items: slices.Values(chosen)})
		}
	}
	return results
}
