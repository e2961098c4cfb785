package definition

import "github.com/landfall-workflows/landfall/pkg/spec"

// RefTo names a WorkflowTemplate or ClusterWorkflowTemplate.
func RefTo(stored *spec.Workflow) Ref {
	return Ref{Name: stored.Name, ClusterScope: stored.Kind == spec.KindClusterWorkflowTemplate}
}

// Kind is the kind of document that the reference names.
func (r Ref) Kind() string { return spec.WorkflowTemplateRef(r).Kind() }

// String gives the kind and the name, for messages.
func (r Ref) String() string { return spec.WorkflowTemplateRef(r).String() }

// Label is the key of the label under which a workflow names its base.
func (r Ref) Label() string {
	if r.ClusterScope {
		return spec.LabelClusterWorkflowTemplate
	}
	return spec.LabelWorkflowTemplate
}
