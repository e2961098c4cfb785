package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// rerunCommand is a command that runs each named or selected workflow again.
type rerunCommand struct {
	selection
	follower
	parameterFlags

	again func(ctx context.Context, s session, old *landfallv1.Workflow, parameters []*landfallv1.Parameter) (*landfallv1.Workflow, error)
}

func newRetryCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [WORKFLOW...]",
		Short: "Run the failed steps of ended workflows again, under the same names",
		Example: `  landfall retry @latest --watch
  landfall retry nightly-x7k2p --restart-successful --node-field-selector templateName=extract
  landfall retry -l team=data,workflows.argoproj.io/phase=Failed`,
	}
	restart := cmd.Flags().Bool("restart-successful", false, "also run again the steps that --node-field-selector picks, and all that follows them")
	selector := addNodeSelector(cmd, "with --restart-successful, the steps that match a `SELECTOR`")
	cmd.MarkFlagsRequiredTogether("restart-successful", "node-field-selector")
	c := &rerunCommand{}
	c.again = func(ctx context.Context, s session, old *landfallv1.Workflow, parameters []*landfallv1.Parameter) (*landfallv1.Workflow, error) {
		response, err := s.client.Workflows.RetryWorkflow(ctx, &landfallv1.RetryWorkflowRequest{
			Namespace: old.GetNamespace(), Name: old.GetName(), RestartSuccessful: *restart, NodeSelector: selector.text, Parameters: parameters,
			Uid: old.GetUid(), IfRetries: new(old.GetRetries()),
		})
		return response.GetWorkflow(), err
	}
	return c.bind(g, cmd)
}

func newResubmitCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resubmit [WORKFLOW...]",
		Short: "Start new workflows from the manifests of others",
		Example: `  landfall resubmit @latest -p day=tuesday --log
  landfall resubmit nightly-x7k2p --memoized`,
	}
	memoized := cmd.Flags().Bool("memoized", false, "take over the outputs of the steps that succeeded and are unchanged, in place of running them")
	priority := cmd.Flags().Int32("priority", 0, "set the new workflow's priority")
	c := &rerunCommand{}
	c.again = func(ctx context.Context, s session, old *landfallv1.Workflow, parameters []*landfallv1.Parameter) (*landfallv1.Workflow, error) {
		request := &landfallv1.ResubmitWorkflowRequest{
			Namespace: old.GetNamespace(), Name: old.GetName(), Memoized: *memoized, Parameters: parameters,
			Uid: old.GetUid(), IfRetries: new(old.GetRetries()),
		}
		if cmd.Flags().Changed("priority") {
			request.Priority = priority
		}
		return s.client.Resubmit(ctx, request)
	}
	return c.bind(g, cmd)
}

func (c *rerunCommand) bind(g *globals, cmd *cobra.Command) *cobra.Command {
	c.addSelectorFlags(cmd)
	c.follower.addFlags(cmd)
	c.parameterFlags.addFlags(cmd)
	cmd.Args, cmd.RunE = c.checkNames, g.connected(c.run)
	return cmd
}

func (c *rerunCommand) run(ctx context.Context, s session, names []string) error {
	parameters, err := c.readParameters(s.console)
	if err != nil {
		return err
	}
	var started []*landfallv1.Workflow
	err = c.forEach(ctx, s, names, func(old *landfallv1.Workflow) error {
		workflow, err := c.again(ctx, s, old, parameters)
		if err != nil {
			return err
		}
		started = append(started, workflow)
		run, err := s.client.Get(ctx, workflow.GetNamespace(), workflow.GetName())
		if err != nil {
			return err
		}
		return c.print(s.console, run)
	})
	return errors.Join(err, each(started, func(workflow *landfallv1.Workflow) error { return c.follow(ctx, s, workflow) }))
}
