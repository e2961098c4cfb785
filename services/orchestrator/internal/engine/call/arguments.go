package call

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// arguments are what a call passes, with every tag resolved.
type arguments struct {
	parameters expression.Scope
	artifacts  map[string]spec.Artifact
	// missing says why something that was passed has no value, by a name such as "artifacts.code".
	// The callee's default may stand in.
	missing map[string]error
	// fallback holds values for the missing parameters that have no default.
	fallback expression.Strings
	// caller is set for an inline template, which sees its caller's variables.
	caller expression.Scope
}

func newArguments(parameters expression.Scope) arguments {
	return arguments{parameters: parameters, artifacts: map[string]spec.Artifact{}, missing: map[string]error{}, fallback: expression.Strings{}}
}

// resolveArguments takes fallback values from the lenient scope, unless that is nil.
func resolveArguments(declared spec.Arguments, scope, lenient expression.Scope, lookUp lookup.Func) (arguments, error) {
	passed := expression.Strings{}
	args, size := newArguments(passed), values.Size(0)
	for _, parameter := range declared.Parameters {
		name, err := expression.SubstituteAll(parameter.Name, "arguments.parameters", scope)
		if err != nil {
			return arguments{}, err
		}
		value, found, err := values.Parameter(parameter, scope, lookUp)
		if err = cmp.Or(err, size.Add(value)); err != nil {
			err = fmt.Errorf("arguments.parameters.%s: %w", name, err)
		}
		switch {
		case errors.Is(err, expression.ErrNoValue):
			args.missing["parameters."+name] = err
			if lenient == nil {
				continue
			}
			if value, found, _ := values.Parameter(parameter, lenient, lookup.None); found {
				args.fallback[name] = value
			}
		case err != nil:
			return arguments{}, err
		case found:
			passed[name] = value
		}
	}
	return args, args.passArtifacts(declared.Artifacts, scope)
}

// passArtifacts resolves a call's artifacts. One that is not there is left out: whether that is an
// error is for the callee to say.
func (a arguments) passArtifacts(declared []spec.Artifact, scope expression.Scope) error {
	for _, argument := range declared {
		name, err := expression.SubstituteAll(argument.Name, "arguments.artifacts", scope)
		if err != nil {
			return err
		}
		artifact, err := values.Artifact(argument, scope)
		if err == nil {
			a.artifacts[name] = artifact
			continue
		}
		err = fmt.Errorf("arguments.artifacts.%s: %w", name, err)
		if !values.MeansAbsent(err, argument) {
			return err
		}
		a.missing["artifacts."+name] = err
	}
	return nil
}

// over returns arguments in which a's hide those of base, which may be the zero value.
func (a arguments) over(base arguments) arguments {
	if base.parameters == nil {
		return a
	}
	maps.Copy(base.artifacts, a.artifacts)
	maps.Copy(base.missing, a.missing)
	return arguments{expression.Layers{a.parameters, base.parameters}, base.artifacts, base.missing, a.fallback, a.caller}
}

// openTo returns those of the arguments that a template leaves to its callers: for inputs that have
// no value or source of their own, and within their enums.
func (a arguments) openTo(template *spec.Template) arguments {
	passed := expression.Vars{}
	open := newArguments(passed)
	for _, input := range template.Inputs.Parameters {
		if input.Value != nil || input.ValueFrom != nil {
			continue
		}
		if text, found, err := variables.Text(a.parameters, input.Name); err != nil {
			passed[input.Name] = err
		} else if found && (len(input.Enum) == 0 || slices.Contains(input.Enum, spec.Text(text))) {
			passed[input.Name] = text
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
func (a arguments) bind(template *spec.Template, own, global expression.Scope, lookUp lookup.Func) (*landfallv1.Values, error) {
	declared := template.Inputs.Parameters
	if len(declared)+len(template.Inputs.Artifacts) == 0 {
		return nil, nil // no inputs
	}
	bound := expression.Strings{}
	for _, input := range declared {
		if text, found, err := variables.Text(a.parameters, input.Name); err != nil {
			return nil, fmt.Errorf("inputs.parameters.%s: %w", input.Name, err)
		} else if found {
			bound[input.Name] = text
		}
	}
	scope := expression.Layers{variables.Inputs(template, bound, expression.Vars{}, a.caller), own, cmp.Or(a.caller, global)}
	if err := a.bindDefaults(declared, bound, scope, lookUp); err != nil {
		return nil, err
	}
	inputs := &landfallv1.Values{}
	for _, input := range declared {
		inputs.Parameters = append(inputs.Parameters, &landfallv1.Parameter{Name: input.Name, Value: bound[input.Name]})
	}
	var err error
	inputs.Artifacts, err = a.bindArtifacts(template.Inputs.Artifacts, scope)
	return inputs, err
}

// bindDefaults adds to bound the inputs that were not passed. One may refer to another that is declared
// after it, so those that fail are tried again for as long as any other succeeds.
func (a arguments) bindDefaults(declared []spec.Parameter, bound expression.Strings, scope expression.Scope, lookUp lookup.Func) error {
	for size := values.Size(0); ; {
		var failure error
		before := len(bound)
		for _, input := range declared {
			if _, done := bound[input.Name]; done {
				continue
			}
			fallback, hasFallback := a.fallback[input.Name]
			switch value, found, err := values.Parameter(input, scope, lookUp); {
			case errors.Is(err, lookup.ErrPending):
				return err
			case errors.Is(err, expression.ErrLimit):
				return fmt.Errorf("inputs.parameters.%s: %w", input.Name, err)
			case err != nil:
				failure = cmp.Or(failure, fmt.Errorf("inputs.parameters.%s: %w", input.Name, err))
			case !found && hasFallback:
				bound[input.Name] = fallback
			case !found:
				return cmp.Or(a.missing["parameters."+input.Name], fmt.Errorf("inputs.parameters.%s was not supplied", input.Name))
			default:
				if err := size.Add(value); err != nil {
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

// bindArtifacts takes each input's location from its argument, or else from the input itself.
func (a arguments) bindArtifacts(declared []spec.Artifact, scope expression.Scope) ([]*landfallv1.Artifact, error) {
	var bound []*landfallv1.Artifact
	for _, input := range declared {
		passed, isPassed := a.artifacts[input.Name]
		whyMissing := a.missing["artifacts."+input.Name]
		if isPassed {
			input.ArtifactLocation, input.From, input.FromExpression, input.SubPath = spec.ArtifactLocation{}, "", "", ""
		} else if errors.Is(whyMissing, expression.ErrLimit) {
			return nil, whyMissing
		}
		artifact, err := values.Artifact(input, scope)
		noLocation := errors.Is(err, expression.ErrNoValue) && !repository.Named(input.ArtifactLocation)
		switch {
		case noLocation && isPassed:
			artifact.ArtifactLocation, artifact.Archive = passed.ArtifactLocation, cmp.Or(artifact.Archive, passed.Archive)
			artifact.Optional = artifact.Optional || passed.Optional
		case noLocation && input.Optional: // it is listed with no location
		case noLocation:
			return nil, cmp.Or(whyMissing, fmt.Errorf("inputs.artifacts.%s was not supplied", input.Name))
		case err != nil:
			return nil, fmt.Errorf("inputs.artifacts.%s: %w", input.Name, err)
		}
		artifact.Name = input.Name // even if it holds a tag
		bound = append(bound, values.EncodeArtifact(artifact))
	}
	return bound, nil
}
