package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// siblingScope is `steps` or `tasks`. It looks at a step only when something refers to it.
type siblingScope struct {
	run      *Run
	boundary *node
}

func (s siblingScope) Names() []string { return slices.Collect(maps.Keys(s.boundary.frame.steps)) }

func (s siblingScope) Lookup(name string) (any, bool) {
	nodes := s.boundary.frame.steps[name]
	if nodes == nil {
		return nil, false
	}
	if len(nodes.items) == 0 && !s.run.stepOf(nodes.node).Loops() {
		return s.run.nodeVars(nodes.node), true
	}
	// A loop in a Steps template has no node of its own, so its group stands for it.
	whole := nodes.node
	if whole == nil {
		whole = nodes.items[len(nodes.items)-1].parent
	}
	vars := s.run.nodeVars(whole)
	vars["outputs"] = s.run.loopOutputs(nodes)
	return vars, true
}

func (r *Run) nodeVars(n *node) expression.Vars {
	last := n.lastTry()
	vars := expression.Vars{
		"id": last.Id, "status": phaseName(n.status()), "startedAt": timeText(last.StartedAt), "finishedAt": timeText(last.FinishedAt),
		"exitCode": orNoValue(exitCodeText(n)), "ip": nil, "hostNodeName": nil,
		"outputs": expression.Lazy(func() any { return r.outputVars(n) }),
	}
	if attempt := last.lastAttempt(); attempt != nil {
		vars["ip"], vars["hostNodeName"] = orNoValue(attempt.PodIp), orNoValue(attempt.HostNodeName)
	}
	return vars
}

func orNoValue(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func timeText(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.RFC3339)
}

// outputVars are a node's outputs. One that it declares but did not give, as when it was skipped,
// has its valueFrom.default, or else no value.
func (r *Run) outputVars(n *node) expression.Vars {
	all, parameters := r.declaredOutputs(n), expression.Vars{}
	for _, declared := range all.Parameters {
		parameters[declared.Name] = nil
		if from := declared.ValueFrom; from != nil && from.Default != nil {
			parameters[declared.Name] = expression.Lazy(func() any { return textOrError(expression.SubstituteKnown(string(*from.Default), r.globalScope())) })
		}
	}
	for _, output := range n.Outputs.GetParameters() {
		parameters[output.Name] = output.Value
	}
	vars := expression.Vars{
		"result":     nil,
		"artifacts":  artifactVars(n.Outputs, all.Artifacts),
		"parameters": expression.Printed{Scope: parameters, Text: func() (string, error) { return expression.JSON(parameterValues(n.Outputs)) }},
	}
	if n.Outputs != nil && n.Outputs.Result != nil {
		vars["result"] = *n.Outputs.Result
	}
	return vars
}

// loopOutputs gathers the outputs of a loop's successful items into JSON lists, in item order.
func (r *Run) loopOutputs(loop *stepNodes) expression.Vars {
	var outputs []*landfallv1.Values
	columns := expression.Vars{}
	var templates []*spec.Template
	for _, n := range append([]*node{loop.node}, loop.items...) {
		if n == nil {
			continue
		}
		if template := r.template(n); template != nil && !slices.Contains(templates, template) {
			templates = append(templates, template)
		}
		if n.succeeded() && n.Outputs != nil {
			outputs = append(outputs, n.Outputs)
		}
	}
	addColumn := func(name string) {
		if columns[name] == nil {
			columns[name] = expression.Lazy(func() any { return parameterColumn(outputs, name) })
		}
	}
	for _, template := range templates {
		for _, declared := range template.Outputs.Parameters {
			addColumn(declared.Name)
		}
	}
	for _, values := range outputs {
		for _, output := range values.Parameters {
			addColumn(output.Name) // a tag may have named it
		}
	}
	return expression.Vars{
		"result":     expression.Lazy(func() any { return resultColumn(outputs) }),
		"parameters": expression.Printed{Scope: columns, Text: func() (string, error) { return parameterRows(outputs) }},
	}
}

// errLoopOutputs comes before they are joined, since a value that all items share would be copied for each.
var errLoopOutputs = fmt.Errorf("the outputs of a loop take more than %d MiB together", expression.MaxText>>20)

// resultColumn takes a result that is JSON as that JSON, and any other as a string.
func resultColumn(outputs []*landfallv1.Values) any {
	column, size := []json.RawMessage{}, 0
	for _, values := range outputs {
		if size += len(values.GetResult()); size > expression.MaxText {
			return errLoopOutputs
		}
		if result := values.GetResult(); json.Valid([]byte(result)) {
			column = append(column, json.RawMessage(result))
		} else if values.Result != nil {
			column = append(column, json.RawMessage(quote(result)))
		}
	}
	return toJSON(column)
}

// parameterColumn keeps values as strings, unless all of them are JSON maps or lists.
func parameterColumn(outputs []*landfallv1.Values, name string) any {
	column, collections, size := []string{}, []json.RawMessage{}, 0
	for _, values := range outputs {
		if value, found := parameterValues(values)[name]; found {
			if size += len(value); size > expression.MaxText {
				return errLoopOutputs
			}
			column = append(column, value)
			if isCollection(value) {
				collections = append(collections, json.RawMessage(sortKeys(value)))
			}
		}
	}
	if len(collections) == len(column) {
		return toJSON(collections)
	}
	return toJSON(column)
}

func parameterRows(outputs []*landfallv1.Values) (string, error) {
	rows, size := []expression.Strings{}, 0
	for _, values := range outputs {
		if len(values.Parameters) > 0 {
			rows = append(rows, parameterValues(values))
		}
		for _, parameter := range values.Parameters {
			if size += len(parameter.Value); size > expression.MaxText {
				return "", errLoopOutputs
			}
		}
	}
	return expression.JSON(rows)
}
