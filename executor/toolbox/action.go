package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/executor/toolbox/internal/resource"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func runAction(ctx context.Context, path string) error {
	document, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	outcome, failure := execute(ctx, document)
	if failure != nil {
		outcome.Failure = failure.Error()
	}
	written, err := json.Marshal(outcome)
	if err == nil {
		err = os.WriteFile(path+startup.OutcomeSuffix, written, 0o600)
	}
	return errors.Join(failure, err)
}

func execute(ctx context.Context, document []byte) (outcome startup.Outcome, err error) {
	var template spec.Template
	if err := json.Unmarshal(document, &template); err != nil {
		return outcome, fmt.Errorf("read the template: %w", err)
	}
	secrets, err := secretsOf(document)
	if err != nil {
		return outcome, err
	}
	switch body := template.Body(); body {
	case spec.BodyHTTP:
		outcome.Result, err = runHTTP(ctx, template.HTTP, secrets)
	case spec.BodyData:
		outcome.Result, err = runData(ctx, template.Data, secrets)
	case spec.BodyResource:
		outcome.Parameters, err = resource.Run(ctx, template.Resource, template.Outputs.Parameters, os.Stdout)
	case spec.BodyChore:
		err = deleteArtifacts(ctx, template.Chore.Delete, secrets, os.Stdout)
	default:
		err = fmt.Errorf("the toolbox cannot carry out a %q template", body)
	}
	return outcome, err
}

func secretsOf(document []byte) (bucket.Secrets, error) {
	refs, err := startup.SecretsIn(document)
	values := startup.Secrets{}
	for i, ref := range refs {
		if value, found := os.LookupEnv(startup.SecretVariable(i)); found {
			values[ref.String()] = []byte(value)
		}
	}
	return secretGetter(values), err
}
