package spec

import (
	"iter"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Step is a call of a template from a steps template, or the common part of a DAG's Task.
type Step struct {
	// Name is unique among the template's steps or tasks.
	Name string `json:"name,omitempty"`
	// Template names the template to call.
	Template    string       `json:"template,omitempty"`
	TemplateRef *TemplateRef `json:"templateRef,omitempty"`
	// Inline is the template to call, written in place.
	Inline *Template `json:"inline,omitempty"`
	// Arguments are passed to the template's inputs.
	Arguments Arguments `json:"arguments,omitzero"`

	// When is a condition, such as "{{steps.flip.outputs.result}} == heads". If it is false, the step is skipped.
	When string `json:"when,omitempty"`
	// WithItems runs the step once for each item of a list, which it reads as {{item}} or {{item.KEY}}.
	WithItems []Item `json:"withItems,omitzero"`
	// WithParam runs the step once for each item of a JSON list, which usually comes from a tag.
	WithParam    string      `json:"withParam,omitempty"`
	WithSequence *Sequence   `json:"withSequence,omitempty"`
	ContinueOn   *ContinueOn `json:"continueOn,omitempty"`

	// Hooks call templates when expressions about the step become true. The one named exit runs at its end.
	Hooks Hooks `json:"hooks,omitempty"`
	// OnExit names the template that runs after the step, however that has ended.
	OnExit string `json:"onExit,omitempty"`
}

// Loops reports whether the step runs once for each item of a list.
func (s *Step) Loops() bool {
	return s.WithItems != nil || s.WithParam != "" || s.WithSequence != nil
}

// DAG runs tasks in the order that their dependencies give.
type DAG struct {
	// Tasks are the calls that the DAG makes.
	Tasks []Task `json:"tasks" patchStrategy:"merge" patchMergeKey:"name"`
	// Target is the space-separated tasks to reach; by default, those that nothing depends on.
	Target string `json:"target,omitempty"`
	// FailFast decides which failed task the DAG takes its outcome from: the first, or if false the last.
	FailFast *bool `json:"failFast,omitempty"`
}

// Task is a call of a template from a DAG.
type Task struct {
	Step `json:",inline"`

	// Dependencies name the tasks that must succeed, or be skipped, before this one starts.
	Dependencies []string `json:"dependencies,omitempty"`
	// Depends is a rule about how other tasks have ended, such as "a && (b.Failed || c.Skipped)".
	Depends string `json:"depends,omitempty"`
}

// TemplateRef names one template of a stored WorkflowTemplate or ClusterWorkflowTemplate.
type TemplateRef struct {
	// Name is the stored template's name.
	Name string `json:"name,omitempty"`
	// Template names one of the templates in it.
	Template string `json:"template,omitempty"`
	// ClusterScope says that it is a ClusterWorkflowTemplate.
	ClusterScope bool `json:"clusterScope,omitempty"`
}

// Sequence is a loop over numbers. End is included, and may be below Start.
type Sequence struct {
	// Count is how many numbers there are. Give this or end.
	Count *intstr.IntOrString `json:"count,omitempty"`
	// Start is the first number. The default is 0.
	Start *intstr.IntOrString `json:"start,omitempty"`
	// End is the last number. Give this or count.
	End *intstr.IntOrString `json:"end,omitempty"`
	// Format prints each number, as in "user%02d".
	Format string `json:"format,omitempty"`
}

// ContinueOn lets what follows a step go on although the step ended badly.
type ContinueOn struct {
	// Failed lets it go on after the phase Failed.
	Failed bool `json:"failed,omitempty"`
	// Error lets it go on after the phase Error.
	Error bool `json:"error,omitempty"`
}

// ExitHook is the name of the hook that runs when its workflow or step has ended.
const ExitHook = "exit"

// Hooks are lifecycle hooks by name.
type Hooks map[string]Hook

// Hook calls a template once, when Expression first holds.
type Hook struct {
	// Template names the template to call.
	Template    string       `json:"template,omitempty"`
	TemplateRef *TemplateRef `json:"templateRef,omitempty"`
	// Arguments are passed to the template's inputs.
	Arguments Arguments `json:"arguments,omitzero"`
	// Expression says when the hook runs, such as "workflow.status == 'Running'". The exit hook needs none.
	Expression string `json:"expression,omitempty"`
}

// Calls yields a template's steps, group by group, or its DAG's tasks.
func (t *Template) Calls() iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for _, group := range t.Steps {
			for i := range group {
				if !yield(&group[i]) {
					return
				}
			}
		}
		for i := 0; t.DAG != nil && i < len(t.DAG.Tasks); i++ {
			if !yield(&t.DAG.Tasks[i].Step) {
				return
			}
		}
	}
}
