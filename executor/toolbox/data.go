package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/executor/toolbox/internal/transfer"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// runData carries out a data template. Its result is JSON.
func runData(ctx context.Context, template *spec.Data, secrets bucket.Secrets) (*string, error) {
	keys, err := sourceKeys(ctx, template.Source.ArtifactPaths, secrets)
	if err != nil {
		return nil, fmt.Errorf("data.source.artifactPaths: %w", err)
	}
	return transform(template, keys)
}

func transform(template *spec.Data, keys []string) (_ *string, err error) {
	var data any = keys
	for i, step := range template.Transformation {
		if step.Expression == "" {
			continue
		}
		if data, err = expression.Eval(step.Expression, expression.Vars{"data": data}); err != nil {
			return nil, fmt.Errorf("data.transformation[%d]: %w", i, err)
		}
	}
	result, err := expression.JSON(data)
	if err != nil {
		return nil, err
	}
	return &result, nil
}

func sourceKeys(ctx context.Context, source *spec.Artifact, secrets bucket.Secrets) ([]string, error) {
	if source == nil {
		return nil, errors.New("it is missing")
	}
	if source.Stored == nil {
		return transfer.List(ctx, &source.ArtifactLocation, secrets)
	}
	listing, err := os.ReadFile(os.Getenv(startup.EnvStoredKeys))
	if err != nil {
		return nil, err
	}
	var keys []string
	err = json.Unmarshal(listing, &keys)
	return append([]string{}, keys...), err // No keys are [], not null.
}
