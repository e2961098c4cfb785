package spec

import (
	"iter"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Step is a call of a template from a steps template, or the common part of a DAG's Task.
type Step struct {
	Name        string       `json:"name,omitempty"`
	Template    string       `json:"template,omitempty"`
	TemplateRef *TemplateRef `json:"templateRef,omitempty"`
	Inline      *Template    `json:"inline,omitempty"`
	Arguments   Arguments    `json:"arguments,omitzero"`

	When         string      `json:"when,omitempty"`
	WithItems    []Item      `json:"withItems,omitzero"`
	WithParam    string      `json:"withParam,omitempty"`
	WithSequence *Sequence   `json:"withSequence,omitempty"`
	ContinueOn   *ContinueOn `json:"continueOn,omitempty"`

	Hooks  Hooks  `json:"hooks,omitempty"`
	OnExit string `json:"onExit,omitempty"`
}

// Loops reports whether the step runs once for each item of a list.
func (s *Step) Loops() bool {
	return s.WithItems != nil || s.WithParam != "" || s.WithSequence != nil
}

// DAG runs tasks in the order that their dependencies give.
type DAG struct {
	Tasks []Task `json:"tasks" patchStrategy:"merge" patchMergeKey:"name"`
	// Target is the space-separated tasks to reach; by default, those that nothing depends on.
	Target   string `json:"target,omitempty"`
	FailFast *bool  `json:"failFast,omitempty"`
}

// Task is a call of a template from a DAG.
type Task struct {
	Step `json:",inline"`

	Dependencies []string `json:"dependencies,omitempty"`
	Depends      string   `json:"depends,omitempty"`
}

// TemplateRef names one template of a stored WorkflowTemplate or ClusterWorkflowTemplate.
type TemplateRef struct {
	Name         string `json:"name,omitempty"`
	Template     string `json:"template,omitempty"`
	ClusterScope bool   `json:"clusterScope,omitempty"`
}

// Sequence is a loop over numbers. End is included, and may be below Start.
type Sequence struct {
	Count  *intstr.IntOrString `json:"count,omitempty"`
	Start  *intstr.IntOrString `json:"start,omitempty"`
	End    *intstr.IntOrString `json:"end,omitempty"`
	Format string              `json:"format,omitempty"`
}

// ContinueOn lets what follows a step go on although the step ended badly.
type ContinueOn struct {
	Failed bool `json:"failed,omitempty"`
	Error  bool `json:"error,omitempty"`
}

// ExitHook is the name of the hook that runs when its workflow or step has ended.
const ExitHook = "exit"

// Hooks are lifecycle hooks by name.
type Hooks map[string]Hook

// Hook calls a template once, when Expression first holds.
type Hook struct {
	Template    string       `json:"template,omitempty"`
	TemplateRef *TemplateRef `json:"templateRef,omitempty"`
	Arguments   Arguments    `json:"arguments,omitzero"`
	Expression  string       `json:"expression,omitempty"`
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
