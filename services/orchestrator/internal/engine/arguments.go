package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// arguments are what a call passes, with every tag resolved.
type arguments struct {
	parameters expression.Scope
	artifacts  artifacts
	// missing says why something that was passed has no value, by a name such as "artifacts.code".
	// The callee's default may stand in.
	missing map[string]error
	// spare holds values for the missing parameters that have no default.
	spare expression.Strings
	// caller is set for an inline template, which sees its caller's variables.
	caller expression.Scope
}

// parameterLabel marks the ConfigMaps that parameters may be read from.
const parameterLabel = "workflows.argoproj.io/configmap-type=Parameter"

func newArguments(parameters expression.Scope) arguments {
	return arguments{parameters: parameters, artifacts: artifacts{}, missing: map[string]error{}, spare: expression.Strings{}}
}

// resolveArguments takes spare values from the lenient scope, unless that is nil.
func resolveArguments(declared spec.Arguments, scope, lenient expression.Scope, ask oracle) (arguments, error) {
	values := expression.Strings{}
	args, size := newArguments(values), tally(0)
	for _, parameter := range declared.Parameters {
		name, err := expression.SubstituteAll(parameter.Name, "arguments.parameters", scope)
		if err != nil {
			return arguments{}, err
		}
		value, found, err := resolveParameter(parameter, scope, ask)
		if err = cmp.Or(err, size.add(value)); err != nil {
			err = fmt.Errorf("arguments.parameters.%s: %w", name, err)
		}
		switch {
		case errors.Is(err, expression.ErrNoValue):
			args.missing["parameters."+name] = err
			if lenient == nil {
				continue
			}
			if value, found, _ := resolveParameter(parameter, lenient, noOracle); found {
				args.spare[name] = value
			}
		case err != nil:
			return arguments{}, err
		case found:
			values[name] = value
		}
	}
	return args, args.passArtifacts(declared.Artifacts, scope)
}

// resolveParameter works out a parameter from its value, its valueFrom or its default, in that order.
func resolveParameter(parameter spec.Parameter, scope expression.Scope, ask oracle) (value string, found bool, err error) {
	switch {
	case parameter.Value != nil:
		value, err = expression.Substitute(string(*parameter.Value), scope)
	case parameter.ValueFrom != nil:
		value, err = resolveValueFrom(parameter.ValueFrom, scope, ask)
	case parameter.Default != nil:
		value, err = expression.Substitute(string(*parameter.Default), scope)
	default:
		return "", false, nil
	}
	return value, err == nil, err
}

func resolveValueFrom(from *spec.ValueFrom, scope expression.Scope, ask oracle) (value string, err error) {
	switch {
	case from.Parameter != "":
		value, err = expression.Substitute(braced(from.Parameter), scope)
	case from.Expression != "":
		if value, err = expression.Substitute(from.Expression, scope); err == nil {
			value, err = expression.EvalText(value, scope)
		}
	case from.ConfigMapKeyRef != nil:
		if value, err = readConfigMap(from.ConfigMapKeyRef, scope, ask); !errors.Is(err, errAbsent) {
			return value, err
		}
		if from.Default == nil && isTrue(from.ConfigMapKeyRef.Optional) {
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

// braced makes a tag of a variable's bare name, which Argo takes for one in valueFrom.parameter and in an artifact's from.
func braced(text string) string {
	if len(expression.Tags(text)) == 0 && (expression.Tag{Body: text}).Reserved() {
		return "{{" + text + "}}"
	}
	return text
}

func readConfigMap(declared *corev1.ConfigMapKeySelector, scope expression.Scope, ask oracle) (string, error) {
	key, err := expression.SubstituteAll(declared, "valueFrom.configMapKeyRef", scope)
	if err != nil {
		return "", err
	}
	return ask(configMapQuestion(&podmanagerv1.ConfigMapKey{Name: key.Name, Key: key.Key, Selector: parameterLabel}))
}

// over returns arguments in which a's hide those of base, which may be the zero value.
func (a arguments) over(base arguments) arguments {
	if base.parameters == nil {
		return a
	}
	maps.Copy(base.artifacts, a.artifacts)
	maps.Copy(base.missing, a.missing)
	return arguments{expression.Layers{a.parameters, base.parameters}, base.artifacts, base.missing, a.spare, a.caller}
}

// openTo returns those of the arguments that a template leaves to its callers: for inputs that have
// no value or source of their own, and within their enums.
func (a arguments) openTo(template *spec.Template) arguments {
	values := expression.Vars{}
	open := newArguments(values)
	for _, input := range template.Inputs.Parameters {
		if input.Value != nil || input.ValueFrom != nil {
			continue
		}
		text, found, err := lookUpText(a.parameters, input.Name)
		if found && (err != nil || len(input.Enum) == 0 || slices.Contains(input.Enum, spec.Text(text))) {
			values[input.Name] = textOrError(text, err)
		}
	}
	for _, input := range template.Inputs.Artifacts {
		if input.From+input.FromExpression != "" || repository.Named(input.ArtifactLocation) {
			continue
		}
		if artifact, found := a.artifacts[input.Name]; found {
			open.artifacts[input.Name] = artifact
		}
		open.missing["artifacts."+input.Name] = a.missing["artifacts."+input.Name]
	}
	return open
}

// bind gives each of a template's inputs its argument, or else its own value or default, which may
// refer to the other inputs and to the node's own variables.
func (r *Run) bind(template *spec.Template, args arguments, own expression.Scope, ask oracle) (*landfallv1.Values, error) {
	declared := template.Inputs.Parameters
	if len(declared)+len(template.Inputs.Artifacts) == 0 {
		return nil, nil // no inputs
	}
	bound := expression.Strings{}
	for _, input := range declared {
		if text, found, err := lookUpText(args.parameters, input.Name); err != nil {
			return nil, fmt.Errorf("inputs.parameters.%s: %w", input.Name, err)
		} else if found {
			bound[input.Name] = text
		}
	}
	scope := expression.Layers{inputsScope(template, bound, expression.Vars{}, args.caller), own, cmp.Or[expression.Scope](args.caller, r.globalScope())}
	if err := bindDefaults(declared, bound, args, scope, ask); err != nil {
		return nil, err
	}
	inputs := &landfallv1.Values{}
	for _, input := range declared {
		inputs.Parameters = append(inputs.Parameters, &landfallv1.Parameter{Name: input.Name, Value: bound[input.Name]})
	}
	var err error
	inputs.Artifacts, err = bindArtifacts(template.Inputs.Artifacts, args, scope)
	return inputs, err
}

// bindDefaults adds to bound the inputs that were not passed. One may refer to another that is declared
// after it, so those that fail are tried again for as long as any other succeeds.
func bindDefaults(declared []spec.Parameter, bound expression.Strings, args arguments, scope expression.Scope, ask oracle) error {
	for size := tally(0); ; {
		var failure error
		before := len(bound)
		for _, input := range declared {
			if _, done := bound[input.Name]; done {
				continue
			}
			spare, hasSpare := args.spare[input.Name]
			switch value, found, err := resolveParameter(input, scope, ask); {
			case errors.Is(err, errUnanswered):
				return err
			case errors.Is(err, expression.ErrLimit):
				return fmt.Errorf("inputs.parameters.%s: %w", input.Name, err)
			case err != nil:
				failure = cmp.Or(failure, fmt.Errorf("inputs.parameters.%s: %w", input.Name, err))
			case !found && hasSpare:
				bound[input.Name] = spare
			case !found:
				return cmp.Or(args.missing["parameters."+input.Name], fmt.Errorf("inputs.parameters.%s was not supplied", input.Name))
			default:
				if err := size.add(value); err != nil {
					return fmt.Errorf("inputs.parameters.%s: %w", input.Name, err)
				}
				bound[input.Name] = value
			}
		}
		if failure == nil || len(bound) == before {
			return failure
		}
	}
}
