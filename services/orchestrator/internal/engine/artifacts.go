package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// artifacts are by name. In a scope, an artifact is its definition, so `from` is plain substitution.
type artifacts map[string]spec.Artifact

func artifactValue(artifact spec.Artifact) *landfallv1.Artifact {
	return &landfallv1.Artifact{Name: artifact.Name, Definition: toJSON(artifact)}
}

func parseArtifact(definition string) (artifact spec.Artifact, err error) {
	if json.Unmarshal([]byte(definition), &artifact) != nil || !repository.Named(artifact.ArtifactLocation) {
		return artifact, fmt.Errorf("%.100q is not an artifact", definition)
	}
	return artifact, nil
}

// artifactVars gives the declared artifacts that are absent no value.
func artifactVars(values *landfallv1.Values, declared []spec.Artifact) expression.Vars {
	vars := expression.Vars{}
	for _, artifact := range declared {
		vars[artifact.Name] = nil
	}
	for _, artifact := range values.GetArtifacts() {
		if !isAbsent(artifact) {
			vars[artifact.Name] = artifact.Definition
		}
	}
	return vars
}

// isAbsent reports whether an artifact is an optional input that was not supplied, and so has no location.
func isAbsent(artifact *landfallv1.Artifact) bool {
	if !strings.Contains(artifact.Definition, `"optional":true`) {
		return false
	}
	_, err := parseArtifact(artifact.Definition)
	return err != nil
}

// resolveArtifact works out where an artifact is: where another is, or where it says itself. If it
// says nothing, the error wraps expression.ErrNoValue.
func resolveArtifact(declared spec.Artifact, scope expression.Scope) (spec.Artifact, error) {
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
	definition, err := expression.Substitute(cmp.Or(fromExpression, braced(from)), scope)
	if err == nil && fromExpression != "" {
		definition, err = expression.EvalText(definition, scope)
	}
	if err != nil {
		return spec.Artifact{}, err
	}
	return parseArtifact(definition)
}

// meansAbsent reports whether an error of resolveArtifact says only that the artifact is not there.
func meansAbsent(err error, declared spec.Artifact) bool {
	return errors.Is(err, expression.ErrNoValue) || (declared.Optional && !errors.Is(err, expression.ErrLimit))
}

// passArtifacts resolves a call's artifacts. One that is not there is left out: whether that is an
// error is for the callee to say.
func (a *arguments) passArtifacts(declared []spec.Artifact, scope expression.Scope) error {
	for _, argument := range declared {
		name, err := expression.SubstituteAll(argument.Name, "arguments.artifacts", scope)
		if err != nil {
			return err
		}
		artifact, err := resolveArtifact(argument, scope)
		if err == nil {
			a.artifacts[name] = artifact
			continue
		}
		err = fmt.Errorf("arguments.artifacts.%s: %w", name, err)
		if !meansAbsent(err, argument) {
			return err
		}
		a.missing["artifacts."+name] = err
	}
	return nil
}

// bindArtifacts takes each input's place from its argument, or else from the input itself.
func bindArtifacts(declared []spec.Artifact, args arguments, scope expression.Scope) ([]*landfallv1.Artifact, error) {
	var bound []*landfallv1.Artifact
	for _, input := range declared {
		passed, isPassed := args.artifacts[input.Name]
		whyMissing := args.missing["artifacts."+input.Name]
		if isPassed {
			input.ArtifactLocation, input.From, input.FromExpression, input.SubPath = spec.ArtifactLocation{}, "", "", ""
		} else if errors.Is(whyMissing, expression.ErrLimit) {
			return nil, whyMissing
		}
		artifact, err := resolveArtifact(input, scope)
		unnamed := errors.Is(err, expression.ErrNoValue) && !repository.Named(input.ArtifactLocation)
		switch {
		case unnamed && isPassed:
			artifact.ArtifactLocation, artifact.Archive = passed.ArtifactLocation, cmp.Or(artifact.Archive, passed.Archive)
			artifact.Optional = artifact.Optional || passed.Optional
		case unnamed && input.Optional: // it is listed with no location
		case unnamed:
			return nil, cmp.Or(whyMissing, fmt.Errorf("inputs.artifacts.%s was not supplied", input.Name))
		case err != nil:
			return nil, fmt.Errorf("inputs.artifacts.%s: %w", input.Name, err)
		}
		artifact.Name = input.Name // even if it holds a tag
		bound = append(bound, artifactValue(artifact))
	}
	return bound, nil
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
		artifact, err := resolveArtifact(nameless, scope)
		if err == nil {
			artifact.Name, artifact.GlobalName = output.Name, output.GlobalName
			outputs = append(outputs, artifactValue(artifact))
		} else if !meansAbsent(err, output) {
			return outputs, fmt.Errorf("outputs.artifacts.%s: %w", output.Name, err)
		}
	}
	return outputs, nil
}
