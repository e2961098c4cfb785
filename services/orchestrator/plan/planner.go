package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// planner is the engine's Planner.
type planner struct {
	options  Options
	spec     *spec.WorkflowSpec
	workflow *landfallv1.Workflow
	answer   func(*orchestratorv1.Question) *podmanagerv1.Answer

	plan  Plan
	steps map[*tree.Node]*Step
	loops map[loopKey]*Step
	// endings spares each task that depends on a loop a look at all its items.
	endings map[endingsKey][]dag.Result
	// reported has the index of each place's problem.
	reported map[Place]int
}

func (p *planner) LookUp(question *orchestratorv1.Question) (string, error) {
	if name := question.GetTemplate().GetName(); expression.HasUnknown(name) {
		return "", errors.New(name)
	}
	return lookup.Read(p.answer(question))
}

// configMap takes a ConfigMap that was not given to be there when the workflow runs.
func (p *planner) configMap(namespace string, key *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer {
	if answer := p.options.Run.ConfigMaps(namespace, key); answer != nil && !expression.HasUnknown(key.Key) {
		return answer
	}
	value := expression.Unknown(fmt.Sprintf("%s in ConfigMap %s", key.Key, key.Name))
	if isRepository := key.KeyAnnotation != ""; isRepository && p.spec.ArtifactRepositoryRef == nil {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Absent{}}
	} else if isRepository {
		value = "{}"
		p.plan.Notes = append(p.plan.Notes, Text("stores artifacts in "+expression.Unknown("the repository in ConfigMap "+key.Name)))
	}
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: value}}
}

func (p *planner) Admit(global expression.Scope) error {
	notes, err := p.lockNotes(p.spec.Synchronization, global)
	p.plan.Notes = append(p.plan.Notes, notes...)
	if limit := p.spec.Parallelism; limit != nil && *limit > 0 {
		p.plan.Notes = append(p.plan.Notes, Text(fmt.Sprintf("limits its pods to %d at a time", *limit)))
	}
	if seconds := p.spec.ActiveDeadlineSeconds; seconds != nil {
		p.plan.Notes = append(p.plan.Notes, Text("is stopped after "+spec.Seconds(*seconds).String()))
	}
	if err = certain(err); err != nil {
		return fmt.Errorf("spec.%w", err)
	}
	return nil
}

func (p *planner) Visit(n *tree.Node, pods launch.Resolver) bool {
	step := p.stepOf(n, pods.Scopes)
	if n.Type == tree.StepGroup || n.Type == tree.TaskGroup {
		return true
	}
	var err error
	if !n.IsTry() {
		err = p.describe(step, n, pods)
	}
	if n.Type != tree.Retry {
		describeInputs(step, n.Inputs)
	}
	goesOn := n.Type == tree.Retry || n.IsBoundary()
	switch {
	case n.IsBoundary() && p.recurses(n):
		step.Note("is a recursion, whose depth is known at run time")
		goesOn = false
	case n.Type == tree.Suspend:
		err = cmp.Or(err, certain(describeSuspend(step, pods.Scopes.Template(n))))
	case n.RunsPod():
		err = cmp.Or(err, p.launch(step, n, pods))
	}
	if err != nil {
		p.fail(step, n, err.Error())
	}
	return goesOn
}

// recurses reports whether a node is inside another of its template, with a choice between them that is left to the run.
func (p *planner) recurses(n *tree.Node) bool {
	conditional := false
	for at, outer := n, n.Boundary; outer != nil; at = at.Parent {
		conditional = conditional || at.Type != tree.StepGroup && p.steps[at].Conditional()
		if at.Parent != outer {
			continue
		}
		if conditional && outer.Template() == n.Template() {
			return true
		}
		outer = outer.Boundary
	}
	return false
}

// launch describes a node's pod, and gives the node the artifacts that the pod would store.
func (p *planner) launch(step *Step, n *tree.Node, pods launch.Resolver) error {
	var timeoutErr error
	n.Record.Pod, timeoutErr = pods.Timeouts(n)
	pod, err := pods.Resolve(n, &landfallv1.Attempt{Id: p.workflow.Uid, PodName: tree.PodName(p.workflow, n.Id, n.TemplateName, 0)})
	if err != nil {
		return err
	}
	describePod(step, pod.Template)
	order, _, launchErr := pod.Launch()
	if err = launchErr; order != nil {
		n.Outputs = &landfallv1.Values{Artifacts: order.OutputArtifacts}
		err = p.options.Pod(step, order)
	}
	if err != nil && certain(err) == nil {
		step.Note("has a pod whose spec is known at run time")
	}
	return cmp.Or(certain(timeoutErr), certain(launchErr), certain(err))
}

func (p *planner) End(n *tree.Node, how status.Outcome, pods launch.Resolver) {
	switch step := p.stepOf(n, pods.Scopes); {
	case how.Phase == status.Skipped:
		step.Skipped = Text(strings.Replace(how.Message, "Skipped, empty params", "its loop has no items", 1))
	case how.Phase == status.Omitted:
		step.Skipped = Text(fmt.Sprintf("depends '%s' cannot be met", dependsOf(taskOf(n))))
	case how.Phase != status.Errored: // It has succeeded, or a halt has ended it, which is the workflow's problem.
	case !expression.MentionsUnknown(how.Message):
		p.fail(step, n, how.Message)
	case len(n.Members) == 0:
		step.Note("cannot be planned further, since a value in it is known at run time")
	}
}

// certain leaves out an error that is about a value which is not known, since the real one may be fine.
func certain(err error) error {
	if err != nil && expression.MentionsUnknown(err.Error()) {
		return nil
	}
	return err
}
