package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/landfall-workflows/landfall/executor/toolbox/internal/transfer"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// deleteArtifacts deletes what it can, so that one error does not keep the other artifacts.
// It gives up on an outage, since each artifact would wait out its retries.
func deleteArtifacts(ctx context.Context, artifacts []spec.Artifact, secrets bucket.Secrets, log io.Writer) error {
	var errs []error
	for _, artifact := range artifacts {
		if artifact.Stored != nil {
			continue // The executor has deleted it.
		}
		err := transfer.Delete(ctx, &artifact, secrets)
		if err == nil {
			fmt.Fprintln(log, "deleted", artifact.Key())
			continue
		}
		if errs = append(errs, fmt.Errorf("artifact %q: %w", artifact.Name, err)); bucket.IsTransient(err) {
			break
		}
	}
	return errors.Join(errs...)
}
