package spec

import corev1 "k8s.io/api/core/v1"

// Arguments are the values that a call passes, or that a template declares as its inputs.
type Arguments struct {
	// Parameters are named pieces of text.
	Parameters []Parameter `json:"parameters,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
	// Artifacts are named files or directories.
	Artifacts []Artifact `json:"artifacts,omitempty" patchStrategy:"merge" patchMergeKey:"name"`
}

// Parameter returns the parameter with that name, or nil.
func (a *Arguments) Parameter(name string) *Parameter {
	for i := range a.Parameters {
		if a.Parameters[i].Name == name {
			return &a.Parameters[i]
		}
	}
	return nil
}

// Artifact returns the artifact with that name, or nil.
func (a *Arguments) Artifact(name string) *Artifact {
	for i := range a.Artifacts {
		if a.Artifacts[i].Name == name {
			return &a.Artifacts[i]
		}
	}
	return nil
}

// Outputs are the values that a template gives.
type Outputs struct {
	Arguments `json:",inline"`

	// Result need not be declared: what a command prints is always {{steps.NAME.outputs.result}}.
	Result *string `json:"result,omitempty"`
	// ExitCode need not be declared: it is always {{steps.NAME.exitCode}}.
	ExitCode *string `json:"exitCode,omitempty"`
}

// Parameter is a named piece of text.
type Parameter struct {
	// Name is what tags call the parameter by.
	Name string `json:"name"`
	// Value is the parameter's text. In an input, a caller's argument replaces it.
	Value *Text `json:"value,omitempty"`
	// Default is the text to use if no value is given.
	Default   *Text      `json:"default,omitempty"`
	ValueFrom *ValueFrom `json:"valueFrom,omitempty"`
	// Enum lists the values that the parameter may have.
	Enum []Text `json:"enum,omitempty"`
	// Description says what the parameter is for, to people.
	Description *Text `json:"description,omitempty"`
	// GlobalName also publishes an output as {{workflow.outputs.parameters.NAME}}.
	GlobalName string `json:"globalName,omitempty"`
}

// ValueFrom says where a parameter's value is found.
type ValueFrom struct {
	// Path is the file in the main container that holds an output's value.
	Path string `json:"path,omitempty"`
	// Parameter is a tag that gives the value, such as an output of one of the template's steps.
	Parameter string `json:"parameter,omitempty"`
	// Expression is an expression that gives the value, written without {{= and }}.
	Expression string `json:"expression,omitempty"`
	// JSONPath picks a resource template's output from its object.
	JSONPath string `json:"jsonPath,omitempty"`
	// JQFilter picks a resource template's output from its object, in the language of jq.
	JQFilter string `json:"jqFilter,omitempty"`
	// Event is an expression about the event, in a WorkflowEventBinding.
	Event string `json:"event,omitempty"`
	// ConfigMapKeyRef reads a ConfigMap, which must have the label workflows.argoproj.io/configmap-type: Parameter.
	ConfigMapKeyRef *corev1.ConfigMapKeySelector `json:"configMapKeyRef,omitempty"`
	// Supplied says that a user gives this output of a suspend step. Write it as {}.
	Supplied *struct{} `json:"supplied,omitempty"`
	// Default is the text to use if the source has no value.
	Default *Text `json:"default,omitempty"`
}
