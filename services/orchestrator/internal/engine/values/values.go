// Package values works out what a manifest's declarations stand for in a scope: parameters, artifacts,
// outputs, conditions and durations. It knows nothing of nodes.
package values

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// parameterLabel marks the ConfigMaps that parameters may be read from.
const parameterLabel = "workflows.argoproj.io/configmap-type=Parameter"

// Parameter works out a parameter from its value, its valueFrom or its default, in that order.
func Parameter(parameter spec.Parameter, scope expression.Scope, lookUp lookup.Func) (value string, found bool, err error) {
	switch {
	case parameter.Value != nil:
		value, err = expression.Substitute(string(*parameter.Value), scope)
	case parameter.ValueFrom != nil:
		value, err = valueFrom(parameter.ValueFrom, scope, lookUp)
	case parameter.Default != nil:
		value, err = expression.Substitute(string(*parameter.Default), scope)
	default:
		return "", false, nil
	}
	return value, err == nil, err
}

func valueFrom(from *spec.ValueFrom, scope expression.Scope, lookUp lookup.Func) (value string, err error) {
	switch {
	case from.Parameter != "":
		value, err = expression.Substitute(Braced(from.Parameter), scope)
	case from.Expression != "":
		if value, err = expression.Substitute(from.Expression, scope); err == nil {
			value, err = expression.EvalText(value, scope)
		}
	case from.ConfigMapKeyRef != nil:
		if value, err = readConfigMap(from.ConfigMapKeyRef, scope, lookUp); !errors.Is(err, lookup.ErrAbsent) {
			return value, err
		}
		if from.Default == nil && ptr.Deref(from.ConfigMapKeyRef.Optional, false) {
			return "", nil
		}
	default:
		err = fmt.Errorf("valueFrom %w", expression.ErrNoValue)
	}
	if err != nil && from.Default != nil && !errors.Is(err, expression.ErrLimit) {
		return expression.Substitute(string(*from.Default), scope)
	}
	return value, err
}

// Braced makes a tag of a variable's bare name, which Argo takes for one in valueFrom.parameter and in an artifact's from.
func Braced(text string) string {
	if len(expression.Tags(text)) == 0 && (expression.Tag{Body: text}).Reserved() {
		return "{{" + text + "}}"
	}
	return text
}

func readConfigMap(declared *corev1.ConfigMapKeySelector, scope expression.Scope, lookUp lookup.Func) (string, error) {
	key, err := expression.SubstituteAll(declared, "valueFrom.configMapKeyRef", scope)
	if err != nil {
		return "", err
	}
	return lookUp(lookup.ConfigMap(&podmanagerv1.ConfigMapKey{Name: key.Name, Key: key.Key, Selector: parameterLabel}))
}

// ByName returns the parameters among some values, which may be nil.
func ByName(all *landfallv1.Values) expression.Strings {
	byName := expression.Strings{}
	for _, parameter := range all.GetParameters() {
		byName[parameter.Name] = parameter.Value
	}
	return byName
}

// When decides a `when`, and returns the condition with its tags replaced.
func When(when string, scope expression.Scope) (holds bool, condition string, err error) {
	if condition, err = expression.Substitute(when, scope); err == nil {
		holds, err = expression.When(condition, scope)
	}
	if err != nil {
		return false, "", fmt.Errorf("when: %w", err)
	}
	return holds, condition, nil
}

// Duration reads a field that may be empty, which gives 0.
func Duration(field, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	duration, err := spec.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", field, err)
	}
	return duration, nil
}

// Size adds up the values of one node as they are worked out, so that it is refused before they fill the memory.
type Size int

// Add counts a value, and fails once there is too much.
func (s *Size) Add(value string) error {
	if *s += Size(len(value)); *s > expression.MaxTexts {
		return fmt.Errorf("the values take more than %d MiB together", expression.MaxTexts>>20)
	}
	return nil
}

// JSON prints a value that is known to have a JSON form.
func JSON[T any](value T) string {
	text, err := expression.JSON(value)
	if err != nil {
		panic(err)
	}
	return text
}

// Marshal gives the form in which values are kept for other runs. It cannot fail, since a record's text is valid UTF-8.
func Marshal(all *landfallv1.Values) []byte {
	document, err := protojson.Marshal(cmp.Or(all, &landfallv1.Values{}))
	if err != nil {
		panic(err)
	}
	return document
}

// Unmarshal reads what Marshal gave.
func Unmarshal(document []byte) (*landfallv1.Values, error) {
	all := &landfallv1.Values{}
	return all, protojson.Unmarshal(document, all)
}

// EncodeArtifact gives an artifact's stored form. Its definition is also its value in a scope, so `from` is plain substitution.
func EncodeArtifact(artifact spec.Artifact) *landfallv1.Artifact {
	return &landfallv1.Artifact{Name: artifact.Name, Definition: JSON(artifact)}
}

// ParseArtifact reads the definition of an artifact that has a location.
func ParseArtifact(definition string) (artifact spec.Artifact, err error) {
	if json.Unmarshal([]byte(definition), &artifact) != nil || !repository.Named(artifact.ArtifactLocation) {
		return artifact, fmt.Errorf("%.100q is not an artifact", definition)
	}
	return artifact, nil
}

// IsAbsent reports whether an artifact is an optional input that was not supplied, and so has no location.
func IsAbsent(artifact *landfallv1.Artifact) bool {
	if !strings.Contains(artifact.Definition, `"optional":true`) {
		return false
	}
	_, err := ParseArtifact(artifact.Definition)
	return err != nil
}

// Artifact works out where an artifact is: where another is, or where it says itself. If it says
// nothing, the error wraps expression.ErrNoValue.
func Artifact(declared spec.Artifact, scope expression.Scope) (spec.Artifact, error) {
	from, fromExpression := declared.From, declared.FromExpression
	declared.From, declared.FromExpression = "", ""
	artifact, err := expression.SubstituteAll(declared, "", scope)
	if err != nil {
		return artifact, err
	}
	if from != "" || fromExpression != "" {
		source, err := artifactSource(from, fromExpression, scope)
		if err != nil {
			return artifact, err
		}
		artifact.ArtifactLocation, artifact.Archive = source.ArtifactLocation, cmp.Or(source.Archive, artifact.Archive)
		artifact.Optional = artifact.Optional || source.Optional
	} else if !repository.Named(artifact.ArtifactLocation) {
		return artifact, fmt.Errorf("it %w", expression.ErrNoValue)
	}
	if subPath := artifact.SubPath; subPath != "" {
		artifact.SubPath = ""
		if artifact.ArtifactLocation, err = repository.Below(artifact.ArtifactLocation, subPath); err != nil {
			return artifact, fmt.Errorf("subPath: %w", err)
		}
	}
	return artifact, nil
}

func artifactSource(from, fromExpression string, scope expression.Scope) (spec.Artifact, error) {
	definition, err := expression.Substitute(cmp.Or(fromExpression, Braced(from)), scope)
	if err == nil && fromExpression != "" {
		definition, err = expression.EvalText(definition, scope)
	}
	if err != nil {
		return spec.Artifact{}, err
	}
	source, err := ParseArtifact(definition)
	if err != nil && expression.Undecided(definition, scope) {
		return spec.Artifact{ArtifactLocation: spec.ArtifactLocation{Stored: &spec.StoredArtifact{Key: definition}}}, nil
	}
	return source, err
}

// MeansAbsent reports whether an error of [Artifact] says only that the artifact is not there.
func MeansAbsent(err error, declared spec.Artifact) bool {
	return errors.Is(err, expression.ErrNoValue) || (declared.Optional && !errors.Is(err, expression.ErrLimit))
}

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
