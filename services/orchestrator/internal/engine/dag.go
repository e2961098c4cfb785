package engine

import (
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/call"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/loop"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/outcome"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// advanceDAG starts each task once all of its dependencies have settled. A failure holds back only
// the tasks that depend on it.
func (r *Run) advanceDAG(n *tree.Node) (err error) {
	if !n.Record.Begun {
		scope := r.scopes.Template(n)
		if n.Record.StepNames, err = n.IndexedTemplate().StepNames(scope); err != nil {
			return err
		}
		if n.Record.Targets, err = n.IndexedTemplate().Targets(scope); err != nil {
			return err
		}
		n.Begin()
	}
	for f := n.Frontier(); len(f.Ready) > 0; f.Ready = f.Ready[1:] {
		if taken, err := r.takeTask(n, f.Ready[0]); !taken {
			return err
		}
	}
	if n.HasOpenMembers() {
		n.WaitForMembers()
		return nil
	}
	if how, cut := r.cutShort(n); cut {
		return r.endBoundary(n, how)
	}
	return r.endBoundary(n, outcome.DAG(n))
}

// takeTask starts, omits or drops a task whose dependencies have settled. It returns false if the
// DAG has to wait for room, or for an answer, first.
func (r *Run) takeTask(n *tree.Node, t *dag.Task) (bool, error) {
	if n.Steps.Node(t.Name) != nil {
		return true, nil
	}
	_, cut := r.cutShort(n)
	switch met := r.met(n, t); {
	case !met && r.mayAdd(n):
		r.skip(n.TaskPosition(t), call.Step(&t.Step, r.scopes.Steps(n)), status.Outcome{Phase: status.Omitted, Message: t.WhyOmitted(n.Steps.TaskResult)})
	case met && cut:
	case met && r.mayStart(n):
		err := r.startTask(n.TaskPosition(t), &t.Step)
		return err == nil, err
	default:
		return false, nil
	}
	return true, nil
}

func (r *Run) startTask(at tree.Position, task *spec.Step) error {
	scope := r.scopes.Steps(at.Boundary)
	if !task.Loops() {
		return r.startStep(at, task, scope)
	}
	switch planned, err := loop.Expand(task, scope); {
	case err != nil:
		r.skip(at, call.Step(task, scope), status.Invalid(err))
	case len(planned.Items) == 0:
		r.skip(at, call.Step(task, scope), emptyLoop)
	default:
		group := r.add(at, tree.TaskGroup)
		group.Record.Steps = []*orchestratorv1.StepPlan{planned}
		r.advance(group)
	}
	return nil
}
