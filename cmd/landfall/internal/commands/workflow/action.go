package workflow

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// action is what a command does to one workflow.
type action func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error

// bindAction makes a command act on each workflow that is named or selected, and print "NAME done" for it.
func bindAction(g *cli.Globals, cmd *cobra.Command, targets *selector.Workflows, done string, act action) *cobra.Command {
	targets.AddSelectorFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "only print which workflows would be "+done)
	cmd.Args = targets.CheckArgs
	cmd.RunE = g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
		return targets.ForEach(ctx, s, names, func(workflow *landfallv1.Workflow) error {
			name, outcome := workflow.GetName(), done
			if targets.AllNamespaces {
				name = workflow.GetNamespace() + "/" + name
			}
			if *dryRun {
				outcome = "would be " + done
			} else if err := act(ctx, s.Client.Workflows, workflow); err != nil {
				return err
			}
			fmt.Fprintln(s.Stdout, render.Clean(name), outcome)
			return nil
		})
	})
	return cmd
}
