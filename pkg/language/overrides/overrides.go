// Package overrides owns what a submitter's options do to a manifest. The orchestrator applies them
// for real; the CLI does too, so that it can check the result where the file's lines are known.
package overrides

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Apply returns the workflow as the options leave it. The original is not changed.
func Apply(workflow spec.Workflow, options *landfallv1.SubmitOptions) *spec.Workflow {
	if options.GetName() != "" || options.GetGenerateName() != "" {
		workflow.Name, workflow.GenerateName = options.GetName(), options.GetGenerateName()
	}
	if options.GetLabels()[spec.LabelCreator] != "" { // Two creators' labels must not mix.
		workflow.Labels = spec.WithoutIdentity(workflow.Labels)
	}
	workflow.Labels = labels.Merge(workflow.Labels, options.GetLabels())
	workflow.Annotations = labels.Merge(workflow.Annotations, options.GetAnnotations())
	s := &workflow.Spec
	s.Entrypoint = cmp.Or(options.GetEntrypoint(), s.Entrypoint)
	s.ServiceAccountName = cmp.Or(options.GetServiceAccount(), s.ServiceAccountName)
	if options != nil && options.Priority != nil {
		s.Priority = options.Priority
	}
	s.Arguments.Parameters = slices.Clone(s.Arguments.Parameters)
	for _, parameter := range options.GetParameters() {
		SetParameter(&s.Arguments, parameter.GetName(), parameter.GetValue())
	}
	return &workflow
}

// SetParameter gives a parameter a value, adding it if need be.
func SetParameter(arguments *spec.Arguments, name, value string) {
	if arguments.Parameter(name) == nil {
		arguments.Parameters = append(arguments.Parameters, spec.Parameter{Name: name})
	}
	parameter := arguments.Parameter(name)
	parameter.Value, parameter.ValueFrom = new(spec.Text(value)), nil
}

// ParameterNames lists the parameters that the options set.
func ParameterNames(options *landfallv1.SubmitOptions) []string {
	var names []string
	for _, parameter := range options.GetParameters() {
		names = append(names, parameter.GetName())
	}
	return names
}
