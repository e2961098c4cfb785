package workflow

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/follow"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
)

func newWaitCommand(g *cli.Globals) *cobra.Command {
	var ignoreNotFound bool
	cmd := &cobra.Command{
		Use:   "wait WORKFLOW...",
		Short: "Wait until workflows have ended, and fail if any did",
		Example: `  landfall wait @latest
  landfall wait $(landfall list --running -o name) --ignore-not-found`,
		Args: usage.Args(selector.WorkflowArg, usage.Many),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			// All at once, since one may be deleted soon after it ends, while another still runs.
			errs := make([]error, len(names))
			var waits sync.WaitGroup
			s.Stdout = &cli.LineWriter{Out: s.Stdout}
			for i, name := range names {
				waits.Go(func() {
					if err := follow.Wait(ctx, s, s.Namespace(), name); !ignoreNotFound || status.Code(err) != codes.NotFound {
						errs[i] = err
					}
				})
			}
			waits.Wait()
			return errors.Join(errs...)
		}),
	}
	cmd.Flags().BoolVar(&ignoreNotFound, "ignore-not-found", false, "ignore workflows that do not exist")
	return cmd
}
