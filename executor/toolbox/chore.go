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

// doChore deletes what it can, so that one refusal does not keep the other artifacts alive.
// It gives up on an outage, which would cost each artifact its retries.
func doChore(ctx context.Context, chore *spec.Chore, secrets bucket.Secrets, log io.Writer) error {
	var faults []error
	for _, artifact := range chore.Delete {
		if artifact.Stored != nil {
			continue // The executor has deleted it.
		}
		err := transfer.Delete(ctx, &artifact, secrets)
		if err == nil {
			key, _ := bucket.Key(&artifact.ArtifactLocation)
			fmt.Fprintln(log, "deleted", key)
			continue
		}
		if faults = append(faults, fmt.Errorf("artifact %q: %w", artifact.Name, err)); bucket.Passing(err) {
			break
		}
	}
	return errors.Join(faults...)
}
