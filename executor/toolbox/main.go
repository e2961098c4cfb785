// Package toolbox is the second program in the executor's image, with what is too large to copy into every pod: the
// named artifact drivers, and the templates that Landfall carries out itself. It runs as the
// executor's child, so under the workflow's service account, and never talks to Landfall's services.
//
// Package startup describes how it is called.
package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/executor/toolbox/internal/transfer"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/platform/webproxy"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const (
	// ExitFailure is the exit code of an action that has failed.
	ExitFailure = 1
	exitUsage   = 2
)

const usage = `Landfall's executor starts this program.

  transfer   get or put the artifact that standard input describes
  act FILE   carry out the http, resource, data or landfallChore template in FILE
`

// Main runs the subcommand in args, which lacks the program's name, and returns the exit code.
func Main(args []string) int {
	webproxy.ExemptCluster()
	var err error
	switch ctx := context.Background(); {
	case len(args) == 1 && args[0] == startup.TransferCommand:
		err = runTransfer(ctx, os.Stdin)
	case len(args) == 2 && args[0] == startup.ActionCommand:
		err = runAction(ctx, args[1])
	default:
		fmt.Fprint(os.Stderr, usage)
		return exitUsage
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, err)
	if args[0] == startup.TransferCommand && errors.Is(err, transfer.ErrNotFound) {
		return startup.ExitNotFound
	}
	return ExitFailure
}

func runTransfer(ctx context.Context, input io.Reader) error {
	var request startup.Transfer
	if err := json.NewDecoder(input).Decode(&request); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	var location spec.ArtifactLocation
	if err := json.Unmarshal(request.Artifact, &location); err != nil {
		return fmt.Errorf("read the artifact: %w", err)
	}
	switch request.Operation {
	case startup.Get:
		return transfer.Get(ctx, &location, request.Path, secretGetter(request.Secrets))
	case startup.Put:
		return transfer.Put(ctx, &location, request.Path, secretGetter(request.Secrets))
	}
	return fmt.Errorf("there is no operation %q", request.Operation)
}

func secretGetter(values startup.Secrets) bucket.Secrets {
	return func(selector *corev1.SecretKeySelector) ([]byte, error) {
		value, found := values[startup.SecretRef{Name: selector.Name, Key: selector.Key}.String()]
		if optional := selector.Optional != nil && *selector.Optional; !found && !optional {
			return nil, fmt.Errorf("there is no key %q in Secret %q", selector.Key, selector.Name)
		}
		return value, nil
	}
}
