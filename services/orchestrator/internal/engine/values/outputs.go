package values

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
)

// Outputs gives a template's declared outputs their values: what the executor reported, or else what
// the declaration says. It keeps the rest of what was reported. After an error it returns those that have a value.
func Outputs(all *spec.Arguments, reported *landfallv1.Values, scope expression.Scope) (*landfallv1.Values, error) {
	if len(all.Parameters)+len(all.Artifacts) == 0 {
		return reported, nil
	}
	forwarded, failure := forwardArtifacts(all.Artifacts, scope)
	outputs := &landfallv1.Values{Artifacts: slices.Concat(reported.GetArtifacts(), forwarded)}
	if reported != nil {
		outputs.Result, outputs.ExitCode = reported.Result, reported.ExitCode
	}
	files, size := ByName(reported), Size(0)
	for _, declared := range all.Parameters {
		value, found := files[declared.Name]
		if !found {
			var err error
			if value, found, err = Parameter(declared, scope, lookup.None); err != nil {
				failure = cmp.Or(failure, fmt.Errorf("outputs.parameters.%s: %w", declared.Name, err))
			}
		}
		if err := size.Add(value); err != nil {
			return outputs, fmt.Errorf("outputs.parameters.%s: %w", declared.Name, err)
		}
		if found {
			outputs.Parameters = append(outputs.Parameters, &landfallv1.Parameter{Name: declared.Name, Value: value})
		}
	}
	return outputs, failure
}

// forwardArtifacts resolves the outputs that only pass another artifact on. Their names are final.
func forwardArtifacts(declared []spec.Artifact, scope expression.Scope) ([]*landfallv1.Artifact, error) {
	var outputs []*landfallv1.Artifact
	for _, output := range declared {
		if output.Path != "" && output.From == "" && output.FromExpression == "" {
			continue // the executor stores it
		}
		nameless := output
		nameless.Name, nameless.GlobalName = "", ""
		artifact, err := Artifact(nameless, scope)
		if err == nil {
			artifact.Name, artifact.GlobalName = output.Name, output.GlobalName
			outputs = append(outputs, EncodeArtifact(artifact))
		} else if !MeansAbsent(err, output) {
			return outputs, fmt.Errorf("outputs.artifacts.%s: %w", output.Name, err)
		}
	}
	return outputs, nil
}

// Publish adds the outputs that have a globalName to the workflow's, which may be nil, and returns those.
func Publish(global *landfallv1.Values, declared *spec.Arguments, outputs *landfallv1.Values) *landfallv1.Values {
	for _, output := range outputs.Parameters {
		if parameter := declared.Parameter(output.Name); parameter != nil && parameter.GlobalName != "" {
			global = cmp.Or(global, &landfallv1.Values{})
			global.Parameters = replaceNamed(global.Parameters, &landfallv1.Parameter{Name: parameter.GlobalName, Value: output.Value})
		}
	}
	for _, output := range outputs.Artifacts {
		if artifact := declared.Artifact(output.Name); artifact != nil && artifact.GlobalName != "" {
			global = cmp.Or(global, &landfallv1.Values{})
			global.Artifacts = replaceNamed(global.Artifacts, &landfallv1.Artifact{Name: artifact.GlobalName, Definition: output.Definition})
		}
	}
	return global
}

// replaceNamed adds a value to a list, in place of any of the same name.
func replaceNamed[T interface{ GetName() string }](list []T, value T) []T {
	return append(slices.DeleteFunc(list, func(other T) bool { return other.GetName() == value.GetName() }), value)
}

// Supply returns a copy of a suspend step's outputs, with the values that a user has supplied.
func Supply(all *spec.Arguments, outputs *landfallv1.Values, supplied []*landfallv1.Parameter) (*landfallv1.Values, error) {
	outputs = proto.CloneOf(outputs)
	for _, value := range supplied {
		if declared := all.Parameter(value.Name); declared == nil || declared.ValueFrom == nil || declared.ValueFrom.Supplied == nil {
			return nil, fmt.Errorf("it has no output parameter %q that is to be supplied", value.Name)
		}
		outputs = cmp.Or(outputs, &landfallv1.Values{})
		outputs.Parameters = replaceNamed(outputs.Parameters, value)
	}
	return outputs, nil
}

// SuspendOutputs is Outputs for a suspend step. A default, or else the input of the same name, stands
// in for a value that was not supplied.
func SuspendOutputs(all *spec.Arguments, inputs, supplied *landfallv1.Values, scope expression.Scope) (*landfallv1.Values, error) {
	byInput, known := ByName(inputs), ByName(supplied)
	outputs := &landfallv1.Values{Parameters: slices.Clone(supplied.GetParameters())}
	for _, declared := range all.Parameters {
		from := declared.ValueFrom
		if _, found := known[declared.Name]; found || from == nil || from.Supplied == nil || from.Default != nil {
			continue
		}
		value, found := byInput[declared.Name]
		if declared.Default != nil {
			value, found = string(*declared.Default), true
		}
		if !found {
			return nil, fmt.Errorf("the output parameter %q has no default, and must be supplied with `node set`", declared.Name)
		}
		outputs.Parameters = append(outputs.Parameters, &landfallv1.Parameter{Name: declared.Name, Value: value})
	}
	if len(all.Parameters) == 0 {
		outputs = nil
	}
	return Outputs(all, outputs, scope)
}
