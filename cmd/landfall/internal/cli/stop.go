package cli

import (
	"context"

	"github.com/spf13/cobra"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newStopCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop [WORKFLOW...]",
		Short: "Stop workflows, and run their exit handlers",
		Example: `  landfall stop @latest
  landfall stop -l team=data --message "the source is being restored"`,
	}
	message := cmd.Flags().String("message", "", "add this `TEXT` to the workflow's message")
	selector := addNodeSelector(cmd, "only fail the suspend steps that match a `SELECTOR`")
	a := &action{done: "stopped", selection: selection{running: true}}
	a.do = func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error {
		if !selector.Empty() {
			_, err := workflows.SetNodes(ctx, &landfallv1.SetNodesRequest{
				Namespace: w.GetNamespace(), Name: w.GetName(), NodeSelector: selector.text, Phase: landfallv1.Phase_PHASE_FAILED, Message: *message,
				Uid: w.GetUid(), IfRetries: new(w.GetRetries()),
			})
			return err
		}
		_, err := workflows.StopWorkflow(ctx, &landfallv1.StopWorkflowRequest{
			Namespace: w.GetNamespace(), Name: w.GetName(), Message: *message, Uid: w.GetUid(), IfRetries: new(w.GetRetries()),
		})
		return err
	}
	a.addSelectorFlags(cmd)
	return a.bind(g, cmd)
}
