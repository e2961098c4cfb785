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

// action is a command that does one thing to each workflow that is named or selected.
type action struct {
	selector.Workflows

	// done is the word that is printed after each workflow's name.
	done string
	do   func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error
}

// newRunningAction is an action whose selectors pick only workflows that have not ended.
func newRunningAction(done string) *action {
	return &action{done: done, Workflows: selector.Workflows{Running: true}}
}

// bind gives a command the action's flags and behaviour.
func (a *action) bind(g *cli.Globals, cmd *cobra.Command) *cobra.Command {
	a.AddSelectorFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "only print which workflows would be "+a.done)
	cmd.Args = a.CheckArgs
	cmd.RunE = g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
		return a.ForEach(ctx, s, names, func(workflow *landfallv1.Workflow) error { return a.apply(ctx, s, workflow, *dryRun) })
	})
	return cmd
}

func (a *action) apply(ctx context.Context, s cli.Session, workflow *landfallv1.Workflow, dryRun bool) error {
	name := workflow.GetName()
	if a.AllNamespaces {
		name = workflow.GetNamespace() + "/" + name
	}
	if dryRun {
		fmt.Fprintf(s.Stdout, "%s would be %s\n", render.Clean(name), a.done)
		return nil
	}
	if err := a.do(ctx, s.Client.Workflows, workflow); err != nil {
		return err
	}
	fmt.Fprintf(s.Stdout, "%s %s\n", render.Clean(name), a.done)
	return nil
}
