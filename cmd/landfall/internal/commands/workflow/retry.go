package workflow

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// rerunCommand is a command that runs each named or selected workflow again.
type rerunCommand struct {
	selector.Workflows
	manifest.ParameterFlags
	startFlags

	rerun func(ctx context.Context, s cli.Session, old *landfallv1.Workflow, parameters []*landfallv1.Parameter) (*landfallv1.Workflow, error)
}

func newRetryCommand(g *cli.Globals, archive bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry [WORKFLOW...]",
		Short: "Run the failed steps of ended workflows again, under the same names",
		Example: `  landfall retry @latest --watch
  landfall retry nightly-x7k2p --restart-successful --node-field-selector templateName=extract
  landfall retry -l team=data,workflows.argoproj.io/phase=Failed`,
	}
	restart := cmd.Flags().Bool("restart-successful", false, "also run again the steps that --node-field-selector picks, and all that follows them")
	nodes := selector.AddNodeFlag(cmd, "with --restart-successful, the steps that match a `SELECTOR`")
	cmd.MarkFlagsRequiredTogether("restart-successful", "node-field-selector")
	c := &rerunCommand{}
	c.rerun = func(ctx context.Context, s cli.Session, old *landfallv1.Workflow, parameters []*landfallv1.Parameter) (*landfallv1.Workflow, error) {
		response, err := s.Client.Workflows.RetryWorkflow(ctx, &landfallv1.RetryWorkflowRequest{
			Namespace: old.GetNamespace(), Name: old.GetName(), RestartSuccessful: *restart, NodeSelector: nodes.String(), Parameters: parameters,
			Uid: old.GetUid(), IfRetries: new(old.GetRetries()),
		})
		return response.GetWorkflow(), err
	}
	return c.bind(g, cmd, archive)
}

func newResubmitCommand(g *cli.Globals, archive bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resubmit [WORKFLOW...]",
		Short: "Start new workflows from the manifests of others",
		Example: `  landfall resubmit @latest -p day=tuesday --log
  landfall resubmit nightly-x7k2p --memoized`,
	}
	memoized := cmd.Flags().Bool("memoized", false, "take over the outputs of the steps that succeeded and are unchanged, in place of running them")
	priority := cmd.Flags().Int32("priority", 0, "set the new workflow's priority")
	c := &rerunCommand{}
	c.rerun = func(ctx context.Context, s cli.Session, old *landfallv1.Workflow, parameters []*landfallv1.Parameter) (*landfallv1.Workflow, error) {
		request := &landfallv1.ResubmitWorkflowRequest{
			Namespace: old.GetNamespace(), Name: old.GetName(), Memoized: *memoized, Parameters: parameters,
			Uid: old.GetUid(), IfRetries: new(old.GetRetries()),
		}
		if cmd.Flags().Changed("priority") {
			request.Priority = priority
		}
		return s.Client.Resubmit(ctx, request)
	}
	return c.bind(g, cmd, archive)
}

func (c *rerunCommand) bind(g *cli.Globals, cmd *cobra.Command, archive bool) *cobra.Command {
	c.Scope.Archive = archive
	c.Scope.AddFlags(cmd)
	c.AddSelectorFlags(cmd)
	c.addStartFlags(cmd)
	c.AddFlags(cmd)
	cmd.Args, cmd.RunE = c.CheckArgs, g.Connected(c.run)
	return cmd
}

func (c *rerunCommand) run(ctx context.Context, s cli.Session, names []string) error {
	parameters, err := c.Parameters(s.Console)
	if err != nil {
		return err
	}
	var started []*landfallv1.Workflow
	err = c.ForEach(ctx, s, names, func(old *landfallv1.Workflow) error {
		workflow, err := c.rerun(ctx, s, old, parameters)
		if err != nil {
			return err
		}
		started = append(started, workflow)
		run, err := s.Client.Get(ctx, workflow.GetNamespace(), workflow.GetName())
		if err != nil {
			return err
		}
		return c.print(s.Console, run)
	})
	return errors.Join(err, cli.Each(started, func(workflow *landfallv1.Workflow) error { return c.follow(ctx, s, workflow) }))
}
