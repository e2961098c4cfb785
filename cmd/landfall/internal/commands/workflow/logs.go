package workflow

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/follow"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type logsCommand struct {
	scope              selector.Scope
	filter             landfallv1.LogFilter
	since              cli.Age
	sinceTime          string
	tail               int64
	follow, timestamps bool
}

func newLogsCommand(g *cli.Globals, archive bool) *cobra.Command {
	c := &logsCommand{scope: selector.Scope{Archive: archive}}
	cmd := &cobra.Command{
		Use:   "logs WORKFLOW [STEP]",
		Short: "Print what a workflow's steps printed",
		Long: `Print what a workflow's steps printed, or only one STEP with all its items, tries and inner steps.
STEP is a name such as load, build.test, 'load(2)' or 'load(eu)', or the name of a pod or a template.`,
		Example: `  landfall logs @latest
  landfall logs nightly-x7k2p --follow --grep 'WARN|ERROR'
  landfall logs nightly-x7k2p load --tail 20`,
		Args: usage.Args(selector.WorkflowArg, 2),
		RunE: g.Connected(c.run),
	}
	if !archive {
		kept.Reading(g, cmd, c.run)
	}
	c.scope.AddFlags(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&c.filter.Container, "container", "c", spec.MainContainer, "the `CONTAINER` to show, or \"\" for all")
	flags.BoolVarP(&c.follow, "follow", "f", false, "go on until the workflow, or the step, has ended")
	flags.StringVarP(&c.filter.LabelSelector, "selector", "l", "", "only pods whose labels match a `SELECTOR`")
	flags.StringVar(&c.filter.Grep, "grep", "", "only lines that match a `REGEXP`")
	flags.Var(&c.since, "since", "only lines newer than this, such as 30s, 10m or 3h")
	flags.StringVar(&c.sinceTime, "since-time", "", "only lines after this `TIME`, in RFC 3339 form")
	flags.Int64Var(&c.tail, "tail", -1, "start with the last `N` lines of each container; -1 means all")
	flags.BoolVar(&c.timestamps, "timestamps", false, "put its time before each line")
	cmd.MarkFlagsMutuallyExclusive("since", "since-time")
	return cmd
}

func (c *logsCommand) run(ctx context.Context, s cli.Session, args []string) error {
	if c.tail >= 0 {
		c.filter.TailLines = &c.tail
	}
	c.filter.Since = c.since.Time
	if c.sinceTime != "" {
		since, err := time.Parse(time.RFC3339, c.sinceTime)
		if err != nil {
			return usage.Errorf("--since-time takes a time such as 2026-01-31T09:00:00Z, not %q", c.sinceTime)
		}
		c.filter.Since = timestamppb.New(since)
	}
	workflow, err := c.scope.Request(ctx, s, args[0])
	if err != nil {
		return err
	}
	request := &landfallv1.ReadLogsRequest{Namespace: workflow.Namespace, Name: workflow.Name, Uid: workflow.Uid, Filter: &c.filter, Follow: c.follow}
	if len(args) > 1 && args[1] != "" {
		return follow.StepLogs(ctx, s, request, args[1], c.timestamps)
	}
	return follow.Logs(ctx, s, request, c.timestamps)
}
