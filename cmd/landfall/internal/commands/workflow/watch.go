package workflow

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/follow"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
)

func newWatchCommand(g *cli.Globals) *cobra.Command {
	filter := &selector.NodeFilter{}
	cmd := &cobra.Command{
		Use:   "watch WORKFLOW",
		Short: "Show a workflow's steps as they change, until it ends",
		Example: `  landfall watch @latest
  landfall watch nightly-x7k2p --status Running`,
		Args: usage.Args(selector.WorkflowArg, 1),
	}
	kept.Reading(g, cmd, func(ctx context.Context, s cli.Session, args []string) error {
		if err := filter.Validate(); err != nil {
			return err
		}
		_, err := follow.Watch(ctx, s, s.Namespace(), args[0], render.Tree{Keep: filter.Keep}, false)
		return err
	})
	filter.AddTreeFlags(cmd)
	return cmd
}
