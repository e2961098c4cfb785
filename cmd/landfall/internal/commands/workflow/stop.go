package workflow

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newStopCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [WORKFLOW...]",
		Short: "Stop workflows, and run their exit handlers",
		Example: `  landfall stop @latest
  landfall stop -l team=data --message "the source is being restored"`,
	}
	message := cmd.Flags().String("message", "", "add this `TEXT` to the workflow's message")
	nodes := selector.AddNodeFlag(cmd, "only fail the suspend steps that match a `SELECTOR`")
	act := func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error {
		if !nodes.Empty() {
			_, err := workflows.SetNodes(ctx, &landfallv1.SetNodesRequest{
				Namespace: w.GetNamespace(), Name: w.GetName(), NodeSelector: nodes.String(), Phase: landfallv1.Phase_PHASE_FAILED, Message: *message,
				Uid: w.GetUid(), IfRetries: new(w.GetRetries()),
			})
			return err
		}
		_, err := workflows.StopWorkflow(ctx, &landfallv1.StopWorkflowRequest{
			Namespace: w.GetNamespace(), Name: w.GetName(), Message: *message, Uid: w.GetUid(), IfRetries: new(w.GetRetries()),
		})
		return err
	}
	return bindAction(g, cmd, &selector.Workflows{Running: true}, "stopped", act)
}

func newTerminateCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "terminate [WORKFLOW...]",
		Short: "Stop workflows, without running their exit handlers",
		Example: `  landfall terminate @latest
  landfall terminate -l team=data --dry-run`,
	}
	act := func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error {
		_, err := workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{
			Namespace: w.GetNamespace(), Name: w.GetName(), Uid: w.GetUid(), IfRetries: new(w.GetRetries()),
		})
		return err
	}
	return bindAction(g, cmd, &selector.Workflows{Running: true}, "terminated", act)
}
