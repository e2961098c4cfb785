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

// Workflow gives the workflow that the binding starts for this event, or nil.
func (e Event) Workflow(binding *spec.EventBinding) (*spec.Workflow, error) {
	selected, err := expression.EvalBool(binding.Spec.Event.Selector, e.scope)
	if err != nil {
		return nil, fmt.Errorf("spec.event.selector: %w", err)
	}
	submit := binding.Spec.Submit
	if !selected || submit == nil {
		return nil, nil
	}
	r := &reading{Event: e}
	workflow := submit.WorkflowTemplateRef.Workflow()
	if source := submit.Metadata.Name; source != "" {
		workflow.Name = r.text("metadata.name", source, nil)
	}
	if source := submit.Metadata.GenerateName; source != "" {
		workflow.GenerateName = r.text("metadata.generateName", source, nil)
	}
	workflow.Labels = r.texts("metadata.labels.", submit.Metadata.Labels)
	workflow.Annotations = r.texts("metadata.annotations.", submit.Metadata.Annotations)
	workflow.Labels[spec.LabelEventBinding] = binding.Name
	for _, parameter := range submit.Arguments.Parameters {
		overrides.SetParameter(&workflow.Spec.Arguments, parameter.Name, r.parameter(parameter))
	}
	return workflow, r.err
}

// reading evaluates the fields of one `submit`, and gathers their faults.
type reading struct {
	Event

	err error
}

func (r *reading) parameter(parameter spec.Parameter) string {
	if from := parameter.ValueFrom; from != nil {
		return r.text("arguments.parameters."+parameter.Name, from.Event, from.Default)
	}
	return string(*parameter.Value) // Lint has seen to it.
}

func (r *reading) text(field, source string, otherwise *spec.Text) string {
	text, err := expression.EvalText(source, r.scope)
	if errors.Is(err, expression.ErrNoValue) && otherwise != nil {
		return string(*otherwise)
	} else if err != nil {
		r.err = errors.Join(r.err, fmt.Errorf("spec.submit.%s: %w", field, err))
	}
	return text
}

func (r *reading) texts(field string, sources map[string]string) map[string]string {
	texts := map[string]string{}
	for key, source := range sources {
		texts[key] = r.text(field+key, source, nil)
	}
	return texts
}
