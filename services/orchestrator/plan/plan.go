// Package plan works out what a workflow would run, and runs nothing.
//
// The real engine makes the plan, as the one run in which every step succeeds at once and every call that may
// be made is made. What a real run learns as it goes is unknown here: see [expression.Unknown]. This package
// stands in for the pods, and turns the engine's nodes into steps.
package plan

import (
	"context"
	"maps"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/simulation"
)

// Plan is all that a workflow may run.
type Plan struct {
	Name  Text   `json:"name"`
	Notes []Text `json:"notes,omitempty"`
	// Entrypoint is nil if the workflow would end before that.
	Entrypoint *Step   `json:"entrypoint,omitempty"`
	Hooks      []*Step `json:"hooks,omitempty"`
	// Problems has one for each place in the manifests that would fail.
	Problems []Problem `json:"-"`
}

// Options are what a plan is made from.
type Options struct {
	// Run's ConfigMaps gives nil for a ConfigMap that was not given, whose values are then known at run time.
	Run simulation.Options
	// Pod is shown each launch, and fills in the step's Containers. Its error is the step's problem.
	Pod func(*Step, *podmanagerv1.Launch) error
}

// Make gives no plan if the workflow is refused, or if an expression could not be evaluated at all.
func Make(ctx context.Context, options Options) (*Plan, spec.Problems, error) {
	if problems := restricted(options.Run); problems.Refuse() {
		return nil, problems, nil
	}
	p := &planner{
		options: options, steps: map[*tree.Node]*Step{}, loops: map[loopKey]*Step{}, endings: map[endingsKey][]dag.Result{}, reported: map[Place]int{},
	}
	options.Run.Workflow, options.Run.Planner, options.Run.ConfigMaps = unscheduled(*options.Run.Workflow), p, p.configMap
	run, problems := simulation.New(ctx, options.Run)
	if run == nil {
		return nil, problems, nil
	}
	p.spec, p.workflow, p.answer = run.Definition().Spec(), run.Workflow(), run.Answers(ctx)
	p.plan.Name = Text(p.workflow.Name)
	err := run.AdvanceTo(ctx, run.Now())
	if err == nil && p.workflow.Suspended && !run.Ended() {
		p.plan.Notes = append(p.plan.Notes, "starts suspended, and waits to be resumed")
		err = run.Resume(ctx)
	}
	if err != nil {
		return nil, problems, err
	}
	if p.workflow.Phase != landfallv1.Phase_PHASE_SUCCEEDED {
		p.failWorkflow(p.workflow.Message)
	}
	return &p.plan, problems, nil
}

// restricted finds what the config's workflowRestrictions forbid.
func restricted(options simulation.Options) spec.Problems {
	rules, submitted := options.Config.WorkflowRestrictions, &options.Workflow.Spec
	if !rules.Strict() {
		return nil
	}
	for _, stored := range options.Templates {
		if ref := submitted.WorkflowTemplateRef; ref != nil && *ref == definition.RefTo(stored) {
			return rules.Check(submitted, &stored.Spec)
		}
	}
	return rules.Check(submitted, nil)
}

// unscheduled leaves open the time of the slot that starts a cron workflow's run.
func unscheduled(workflow spec.Workflow) *spec.Workflow {
	if workflow.Labels[spec.LabelCronWorkflow] != "" && workflow.Annotations[spec.AnnotationScheduledTime] != "" {
		workflow.Annotations = maps.Clone(workflow.Annotations)
		workflow.Annotations[spec.AnnotationScheduledTime] = expression.Unknown("workflow.scheduledTime")
	}
	return &workflow
}

// Text is a value of which some parts, or all, may be known only at run time.
type Text string

// Known reports whether all of it is decided.
func (t Text) Known() bool { return !expression.HasUnknown(string(t)) }

// Between puts the source of each part that is not known between two brackets.
func (t Text) Between(open, closed string) string {
	return expression.ReplaceUnknown(string(t), func(source string) string { return open + source + closed })
}

func (t Text) String() string { return t.Between("«", "»") }

// MarshalJSON gives a string only for a text that is known, so that no program takes another for a value.
func (t Text) MarshalJSON() ([]byte, error) {
	text, err := expression.JSON(t.String())
	if !t.Known() {
		text = `{"knownAtRunTime":` + text + `}`
	}
	return []byte(text), err
}

// KindLoop is the Kind of a step whose Steps are its items.
const KindLoop = "loop"

// Step is one call of a template, or a loop of them. All its tries are one Step.
type Step struct {
	Name Text `json:"name"`
	// Node is its node's name, less the workflow's.
	Node Text `json:"node,omitempty"`
	// Kind is its template's body, or KindLoop. It is empty if the template is not known.
	Kind     string `json:"kind,omitempty"`
	Template Text   `json:"template,omitempty"`
	// Group counts the groups of a steps template from 1. After names the tasks that a task depends on.
	Group int    `json:"group,omitempty"`
	After []Text `json:"after,omitempty"`

	// Skipped says why it is certain not to run.
	Skipped Text `json:"skipped,omitempty"`
	// Depends is set if it may be omitted, though no step fails. When is set if it may be skipped.
	Depends Text `json:"depends,omitempty"`
	When    Text `json:"when,omitempty"`
	// ForEach is a list that is known at run time. The step stands for each of its items, of which there may be none.
	ForEach Text `json:"forEach,omitempty"`
	// MemoKey is set if it does not run when a result is memoized under that key.
	MemoKey Text `json:"memoKey,omitempty"`

	Parameters []Value     `json:"parameters,omitempty"`
	Artifacts  []Value     `json:"artifacts,omitempty"`
	Containers []Container `json:"containers,omitempty"`
	// Action is what an http, resource or data template does, and Body is what it sends.
	Action  Text   `json:"action,omitempty"`
	Body    Text   `json:"body,omitempty"`
	Notes   []Text `json:"notes,omitempty"`
	Problem Text   `json:"problem,omitempty"`

	Steps []*Step `json:"steps,omitempty"`
	Hooks []*Step `json:"hooks,omitempty"`
	// Parent has the step among its Steps or Hooks. It is nil for the plan's own.
	Parent *Step `json:"-"`

	template *spec.Template
}

// Value is an input, or a variable of a container's environment.
type Value struct {
	Name  Text `json:"name"`
	Value Text `json:"value"`
}

// Container is one of those that a step's pod has for the user's commands.
type Container struct {
	Name Text `json:"name"`
	// Role is "init" or "sidecar", or else empty.
	Role  string `json:"role,omitempty"`
	Image Text   `json:"image"`
	// Command includes the arguments.
	Command []Text  `json:"command"`
	Script  Text    `json:"script,omitempty"`
	Env     []Value `json:"env,omitempty"`
	// After names the members of a containerSet that it depends on.
	After []Text `json:"after,omitempty"`
}

// Conditional reports whether a run that has come to the step decides whether it runs.
func (s *Step) Conditional() bool { return s.Depends != "" || s.When != "" || s.ForEach != "" }

// Path names the step from the entrypoint down, as in "build.test(0:linux)".
func (s *Step) Path() Text {
	var path string
	for at := s; at != nil; at = at.Parent {
		isEntrypoint := at.Parent == nil && at.Node == ""
		if at == s || !isEntrypoint && at.Kind != KindLoop {
			path = string(at.Name) + "." + path
		}
	}
	return Text(strings.TrimSuffix(path, "."))
}

// Note adds a remark to the step.
func (s *Step) Note(words ...string) { s.Notes = append(s.Notes, Text(strings.Join(words, " "))) }
