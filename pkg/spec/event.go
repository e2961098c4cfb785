package spec

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LabelEventBinding is on a workflow that an event started, and has the binding's name.
const LabelEventBinding = "workflows.argoproj.io/workflow-event-binding"

// EventBinding is a document of kind WorkflowEventBinding: it starts a workflow for each event that it selects.
type EventBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec EventBindingSpec `json:"spec"`
}

// EventBindingSpec says which events count, and what they start.
type EventBindingSpec struct {
	// Event says which events count.
	Event  EventFilter  `json:"event"`
	Submit *EventSubmit `json:"submit,omitempty"`
}

// EventFilter holds an expression that gives true or false.
type EventFilter struct {
	// Selector is an expression about the event's payload, metadata and discriminator.
	Selector string `json:"selector"`
}

// EventSubmit is the workflow that an event starts.
type EventSubmit struct {
	// WorkflowTemplateRef names the stored template to start.
	WorkflowTemplateRef WorkflowTemplateRef `json:"workflowTemplateRef"`
	// Metadata has expressions for its name, generateName, labels and annotations.
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	// Arguments are the workflow's. A parameter takes its value from the event with valueFrom.event.
	Arguments Arguments `json:"arguments,omitzero"`
}

// Workflow gives a workflow that only names the stored template, with a name yet to be generated.
func (r WorkflowTemplateRef) Workflow() *Workflow {
	return &Workflow{
		TypeMeta:   metav1.TypeMeta{APIVersion: APIVersion, Kind: KindWorkflow},
		ObjectMeta: metav1.ObjectMeta{GenerateName: r.Name + "-"},
		Spec:       WorkflowSpec{WorkflowTemplateRef: &r},
	}
}
