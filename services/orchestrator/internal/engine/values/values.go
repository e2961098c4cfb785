// Package values works out what a manifest's declarations stand for in a scope: parameters, artifacts,
// outputs, conditions and durations. It knows nothing of nodes.
package values

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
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
