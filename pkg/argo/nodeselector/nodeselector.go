// Package nodeselector owns the selectors by which users pick a workflow's nodes, such as
// "displayName=approve,inputs.parameters.env.value!=test".
package nodeselector

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const inputPrefix, inputSuffix = "inputs.parameters.", ".value"

// Selector picks nodes. The zero value picks all.
type Selector struct{ terms fields.Selector }

// Parse reads terms of the form FIELD=VALUE or FIELD!=VALUE, joined by commas.
func Parse(text string) (Selector, error) {
	terms, err := fields.ParseSelector(text)
	if err != nil {
		return Selector{}, err
	}
	for _, term := range terms.Requirements() {
		isInput := strings.HasPrefix(term.Field, inputPrefix) && strings.HasSuffix(term.Field, inputSuffix)
		if !isInput && !fieldsOf(nil).Has(term.Field) {
			return Selector{}, fmt.Errorf("unknown field %q: want id, name, displayName, templateName, phase, "+
				"templateRef.name, templateRef.template or inputs.parameters.NAME.value", term.Field)
		}
	}
	return Selector{terms}, nil
}

// Empty reports whether the selector has no terms.
func (s Selector) Empty() bool { return s.terms == nil || s.terms.Empty() }

// Matches reports whether all terms hold for a node.
func (s Selector) Matches(node *landfallv1.Node) bool {
	return s.Empty() || s.terms.Matches(fieldsOf(node))
}

func fieldsOf(node *landfallv1.Node) fields.Set {
	phase := strings.TrimPrefix(node.GetPhase().String(), "PHASE_")
	set := fields.Set{
		"id": node.GetId(), "name": node.GetName(), "displayName": node.GetDisplayName(),
		"templateName": node.GetTemplateName(), "phase": phase[:1] + strings.ToLower(phase[1:]),
		"templateRef.name": "", "templateRef.template": "",
	}
	if node.GetByReference() {
		set["templateRef.name"], set["templateRef.template"] = node.GetTemplateSource().GetName(), node.GetTemplateName()
	}
	for _, parameter := range node.GetInputs().GetParameters() {
		set[inputPrefix+parameter.GetName()+inputSuffix] = parameter.GetValue()
	}
	return set
}
