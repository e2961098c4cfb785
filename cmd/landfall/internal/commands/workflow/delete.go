package workflow

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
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
	a := &action{done: "deleted"}
	a.do = func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error {
		_, err := workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{
			Namespace: w.GetNamespace(), Name: w.GetName(), Uid: w.GetUid(), IfRetries: new(w.GetRetries()), Purge: archive,
		})
		return err
	}
	a.Scope.Archive = archive
	a.Scope.AddFlags(cmd)
	a.AddFilterFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&a.All, "all", false, "every workflow that the other flags allow")
	flags.Int32Var(&a.PageSize, "query-chunk-size", 500, "fetch this many workflows at a time")
	flags.Bool("force", false, "changes nothing: deletion never waits for clean-up")
	return a.bind(g, cmd)
}
