// Package definition owns what a run is made from: its workflow, merged with the stored template and
// the defaults behind it, and every stored template that it calls. A definition is frozen when the run
// starts, so that later edits cannot reach it.
package definition

import (
	"encoding/json"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Resolved is a workflow with all that it refers to.
type Resolved struct {
	// Workflow is as it was submitted, with the labels and annotations that its base and the defaults add.
	Workflow *spec.Workflow

	Frozen
}

// Frozen is what a definition has beside its workflow.
type Frozen struct {
	// Merged is the spec to run, with templateDefaults applied to its templates. It is nil if that
	// is the workflow's own.
	Merged *spec.WorkflowSpec `json:"merged,omitempty"`
	// Base is the stored template that workflowTemplateRef names, without its templates.
	Base *Stored `json:"base,omitempty"`
	// Library holds what templateRefs lead to, but for those whose names are known only at run time.
	Library []Stored `json:"library,omitempty"`
	// Inherited holds the fingerprints and outputs of the steps that succeeded in the workflow that
	// this one was resubmitted from as memoized. Its keys are node names less the workflow's.
	Inherited map[string]json.RawMessage `json:"inherited,omitempty"`
	// InheritedValues holds the large values among those outputs once each, by the keys that stand in their place.
	InheritedValues map[string]string `json:"inheritedValues,omitempty"`
}

// Spec returns the spec to run.
func (d *Resolved) Spec() *spec.WorkflowSpec {
	if d.Merged != nil {
		return d.Merged
	}
	return &d.Workflow.Spec
}

// Ref names a ClusterWorkflowTemplate, or a WorkflowTemplate in the workflow's namespace.
type Ref = spec.WorkflowTemplateRef

// RefTo names a WorkflowTemplate or ClusterWorkflowTemplate.
func RefTo(stored *spec.Workflow) Ref {
	return Ref{Name: stored.Name, ClusterScope: stored.Kind == spec.KindClusterWorkflowTemplate}
}

// Stored is one revision of a stored template.
type Stored struct {
	Ref

	Revision int64 `json:"revision"`
	// Templates have the run's templateDefaults applied.
	Templates []spec.Template `json:"templates,omitempty"`
	// Faults says, by name, why some of the templates must not run. A call that is written out has been
	// refused already, so only one that a tag decides can meet them.
	Faults map[string]string `json:"faults,omitempty"`
}
