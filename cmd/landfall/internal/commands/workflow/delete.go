package workflow

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newDeleteCommand(g *cli.Globals, archive bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete [WORKFLOW...]",
		Short: "Delete workflows, with their pods and logs",
		Long: `Delete workflows, with their pods and logs.
If the server's config has persistence.archive, one that has ended goes to the archive with its
logs. 'landfall archive delete' deletes it for good.`,
		Example: `  landfall delete @latest
  landfall delete --completed --older 7d
  landfall delete --all --dry-run`,
	}
	act := func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error {
		_, err := workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{
			Namespace: w.GetNamespace(), Name: w.GetName(), Uid: w.GetUid(), IfRetries: new(w.GetRetries()), Purge: archive,
		})
		return err
	}
	targets := &selector.Workflows{Scope: selector.Scope{Archive: archive}}
	targets.Scope.AddFlags(cmd)
	targets.AddFilterFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&targets.All, "all", false, "every workflow that the other flags allow")
	flags.Int32Var(&targets.PageSize, "query-chunk-size", 500, "fetch this many workflows at a time")
	flags.Bool("force", false, "changes nothing: deletion never waits for clean-up")
	return bindAction(g, cmd, targets, "deleted", act)
}
