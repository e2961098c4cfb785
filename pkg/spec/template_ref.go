package spec

import "fmt"

// Kind is the kind of document that the reference names.
func (r WorkflowTemplateRef) Kind() string {
	if r.ClusterScope {
		return KindClusterWorkflowTemplate
	}
	return KindWorkflowTemplate
}

// Label is the key of the label under which a workflow names the stored template that it is an instance of.
func (r WorkflowTemplateRef) Label() string {
	if r.ClusterScope {
		return LabelClusterWorkflowTemplate
	}
	return LabelWorkflowTemplate
}

// String gives the kind and the name, for messages.
func (r WorkflowTemplateRef) String() string { return fmt.Sprintf("%s %.140q", r.Kind(), r.Name) }

// IsStored reports whether the document is a WorkflowTemplate or a ClusterWorkflowTemplate.
func (w *Workflow) IsStored() bool {
	return w.Kind == KindWorkflowTemplate || w.Kind == KindClusterWorkflowTemplate
}
