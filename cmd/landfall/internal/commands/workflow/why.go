package workflow

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
)

func newWhyCommand(g *cli.Globals) *cobra.Command {
	var format string
	var limit int32
	cmd := &cobra.Command{
		Use:   "why WORKFLOW",
		Short: "Say what a workflow waits for, or why it failed",
		Example: `  landfall why @latest
  landfall why nightly-x7k2p -o json`,
		Args: usage.Args(selector.WorkflowArg, 1),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			explanation, err := s.Client.Explain(ctx, s.Namespace(), names[0], limit)
			if err != nil {
				return err
			}
			if format == "json" {
				return render.Message(s.Stdout, explanation)
			}
			_, err = fmt.Fprint(s.Stdout, render.Why(explanation, time.Now()))
			return err
		}),
	}
	cli.AddOutputFlag(cmd, &format, "print the API's answer", "json")
	cmd.Flags().Int32Var(&limit, "limit", 0, "show at most `N` steps of each kind (default 20)")
	return cmd
}
