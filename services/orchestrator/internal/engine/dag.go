package engine

import (
	"fmt"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// advanceDAG starts each task once all of its dependencies have settled. A failure holds back only
// the tasks that depend on it.
func (r *Run) advanceDAG(n *node) error {
	if !n.record.Begun {
		if err := r.nameSteps(n); err != nil {
			return err
		}
		if err := r.resolveTargets(n); err != nil {
			return err
		}
		r.begin(n)
	}
	for f := r.front(n); len(f.ready) > 0; f.ready = f.ready[1:] {
		if taken, err := r.takeTask(n, f.ready[0]); !taken {
			return err
		}
	}
	if n.open > 0 {
		r.waitForMembers(n)
		return nil
	}
	if how, cut := r.cutShort(n); cut {
		return r.endFrame(n, how)
	}
	return r.endFrame(n, r.dagOutcome(n))
}

func (r *Run) resolveTargets(n *node) error {
	text, err := expression.SubstituteAll(r.template(n).DAG.Target, "dag.target", r.templateScope(n))
	if err != nil {
		return err
	}
	n.record.Targets = strings.Fields(text)
	for _, name := range n.record.Targets {
		if r.outline(n).graph().byName[name] == nil {
			return fmt.Errorf("dag.target: there is no task %q", name)
		}
	}
	return nil
}

func (r *Run) front(n *node) *front {
	if n.frame.front == nil {
		g := r.outline(n).graph()
		n.frame.front = newFront(g, g.targets(n.record.Targets), func(t *task) bool {
			started := n.frame.node(t.Name)
			return started != nil && started.counted.done
		})
	}
	return n.frame.front
}

// takeTask starts, omits or drops a task whose dependencies have settled. It returns false if the
// DAG has to wait for room, or for an answer, first.
func (r *Run) takeTask(n *node, t *task) (bool, error) {
	if n.frame.node(t.Name) != nil {
		return true, nil
	}
	at := inside(n, n.Name+"."+t.Name)
	at.step = t.Name
	_, cut := r.cutShort(n)
	switch met := dependsMet(n.frame, t); {
	case !met && r.mayCreate(n):
		r.forgo(at.following(t), stepInvocation(&t.Step, r.stepScope(n)), outcome{phase: omitted, message: omissionMessage(n.frame, t)})
	case met && cut:
	case met && r.mayStart(n):
		err := r.startTask(at.following(t), t)
		return err == nil, err
	default:
		return false, nil
	}
	return true, nil
}

func (at placement) following(t *task) placement {
	for _, need := range t.needs {
		at.after = append(at.after, at.boundary.frame.node(need.Name).Id)
	}
	return at
}

func (r *Run) startTask(at placement, t *task) error {
	scope := r.stepScope(at.boundary)
	if !t.Loops() {
		return r.startStep(at, &t.Step, scope)
	}
	switch planned, err := planStep(&t.Step, scope); {
	case err != nil:
		r.forgo(at, stepInvocation(&t.Step, scope), invalid(err))
	case len(planned.Items) == 0:
		r.forgo(at, stepInvocation(&t.Step, scope), emptyLoop)
	default:
		group := r.create(at, taskGroupNode)
		group.record.Steps = []*orchestratorv1.StepPlan{planned}
		r.advance(group)
	}
	return nil
}

func (r *Run) dagOutcome(n *node) outcome {
	how, failFast := success, r.template(n).DAG.FailFast
	for _, ended := range decisiveTasks(n, r.outline(n).graph()) {
		if r.fails(ended) && (how == success || (failFast != nil && !*failFast)) {
			how = childFailed(ended).withPhase(ended.Phase)
		}
	}
	return how
}

// decisiveTasks are those that a DAG's outcome comes from. A target that did not run inherits a failure
// from upstream, while one that ran speaks for itself: so a task that handles a failure clears it on its branch.
func decisiveTasks(dag *node, g *graph) (nodes []*node) {
	g.visitUpstream(g.targets(dag.record.Targets), func(t *task) bool {
		ended := dag.frame.node(t.Name)
		if ended == nil {
			return true // The DAG was cut short.
		}
		nodes = append(nodes, ended)
		return ended.status() == skipped || ended.Phase == omitted
	})
	return nodes
}
