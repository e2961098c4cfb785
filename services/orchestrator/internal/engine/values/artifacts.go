package values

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
	return ParseArtifact(definition)
}

// MeansAbsent reports whether an error of [Artifact] says only that the artifact is not there.
func MeansAbsent(err error, declared spec.Artifact) bool {
	return errors.Is(err, expression.ErrNoValue) || (declared.Optional && !errors.Is(err, expression.ErrLimit))
}
