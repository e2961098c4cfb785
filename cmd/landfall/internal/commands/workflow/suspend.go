package workflow

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newSuspendCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suspend [WORKFLOW...]",
		Short: "Let the running steps finish, and start no others until a resume",
		Example: `  landfall suspend @latest
  landfall suspend -l team=data`,
	}
	act := func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error {
		_, err := workflows.SuspendWorkflow(ctx, &landfallv1.SuspendWorkflowRequest{
			Namespace: w.GetNamespace(), Name: w.GetName(), Uid: w.GetUid(), IfRetries: new(w.GetRetries()),
		})
		return err
	}
	return bindAction(g, cmd, &selector.Workflows{Running: true}, "suspended", act)
}

func newResumeCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [WORKFLOW...]",
		Short: "Undo a suspend, and end the suspend steps that are waiting",
		Example: `  landfall resume @latest
  landfall resume release-x7k2p --node-field-selector displayName=approve`,
	}
	nodes := selector.AddNodeFlag(cmd, "end only the suspend steps that match a `SELECTOR`")
	act := func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error {
		_, err := workflows.ResumeWorkflow(ctx, &landfallv1.ResumeWorkflowRequest{
			Namespace: w.GetNamespace(), Name: w.GetName(), NodeSelector: nodes.String(), Uid: w.GetUid(), IfRetries: new(w.GetRetries()),
		})
		return err
	}
	return bindAction(g, cmd, &selector.Workflows{Running: true}, "resumed", act)
}
