// Package events owns what a WorkflowEventBinding makes of an event. It does no I/O.
package events

import (
	"errors"
	"fmt"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Event is what a binding's expressions see.
type Event struct{ scope expression.Scope }

// New reads an event. It fails if the payload is neither empty nor JSON.
func New(request *landfallv1.SendEventRequest, evaluator expression.Evaluator) (Event, error) {
	var payload any
	if request.Payload != "" {
		var err error
		if payload, err = expression.DecodeJSON(request.Payload); err != nil {
			return Event{}, err
		}
	}
	// expr's == holds between lists only if their types agree, and its own lists are []any.
	metadata := map[string]any{}
	for _, entry := range request.Metadata {
		earlier, _ := metadata[entry.Name].([]any)
		metadata[entry.Name] = append(earlier, entry.Value)
	}
	return Event{expression.Limited{Evaluator: evaluator, Scope: expression.Vars{
		"payload": payload, "metadata": metadata, "discriminator": request.Discriminator, "namespace": request.Namespace,
	}}}, nil
}

// Workflow returns the workflow that the binding starts for this event, or nil.
func (e Event) Workflow(binding *spec.EventBinding) (*spec.Workflow, error) {
	selected, err := expression.EvalBool(binding.Spec.Event.Selector, e.scope)
	if err != nil {
		return nil, fmt.Errorf("spec.event.selector: %w", err)
	}
	submit := binding.Spec.Submit
	if !selected || submit == nil {
		return nil, nil
	}
	v := &evaluation{Event: e}
	workflow := submit.WorkflowTemplateRef.Workflow()
	if source := submit.Metadata.Name; source != "" {
		workflow.Name = v.text("metadata.name", source, nil)
	}
	if source := submit.Metadata.GenerateName; source != "" {
		workflow.GenerateName = v.text("metadata.generateName", source, nil)
	}
	workflow.Labels = v.texts("metadata.labels.", submit.Metadata.Labels)
	workflow.Annotations = v.texts("metadata.annotations.", submit.Metadata.Annotations)
	workflow.Labels[spec.LabelEventBinding] = binding.Name
	for _, parameter := range submit.Arguments.Parameters {
		overrides.SetParameter(&workflow.Spec.Arguments, parameter.Name, v.parameter(parameter))
	}
	return workflow, v.err
}

// evaluation evaluates the fields of one `submit`, and gathers their errors.
type evaluation struct {
	Event

	err error
}

func (v *evaluation) parameter(parameter spec.Parameter) string {
	if from := parameter.ValueFrom; from != nil {
		return v.text("arguments.parameters."+parameter.Name, from.Event, from.Default)
	}
	return string(*parameter.Value) // Lint has checked that it is set.
}

func (v *evaluation) text(field, source string, otherwise *spec.Text) string {
	text, err := expression.EvalText(source, v.scope)
	if errors.Is(err, expression.ErrNoValue) && otherwise != nil {
		return string(*otherwise)
	} else if err != nil {
		v.err = errors.Join(v.err, fmt.Errorf("spec.submit.%s: %w", field, err))
	}
	return text
}

func (v *evaluation) texts(field string, sources map[string]string) map[string]string {
	texts := map[string]string{}
	for key, source := range sources {
		texts[key] = v.text(field+key, source, nil)
	}
	return texts
}
