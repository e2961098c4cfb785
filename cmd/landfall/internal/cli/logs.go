package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type logsCommand struct {
	filter             landfallv1.LogFilter
	since              age
	sinceTime          string
	tail               int64
	follow, timestamps bool
}

func newLogsCommand(g *globals) *cobra.Command {
	c := &logsCommand{}
	cmd := &cobra.Command{
		Use:   "logs WORKFLOW [POD]",
		Short: "Print what a workflow's steps printed",
		Example: `  landfall logs @latest
  landfall logs nightly-x7k2p --follow --grep 'WARN|ERROR'
  landfall logs nightly-x7k2p nightly-x7k2p-load-2166136261 --tail 20`,
		Args: needs(aWorkflow, 2),
		RunE: g.connected(c.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.filter.Container, "container", "c", spec.MainContainer, "the `CONTAINER` to show, or \"\" for all")
	flags.BoolVarP(&c.follow, "follow", "f", false, "go on until the workflow has ended")
	flags.StringVarP(&c.filter.LabelSelector, "selector", "l", "", "only pods whose labels match a `SELECTOR`")
	flags.StringVar(&c.filter.Grep, "grep", "", "only lines that match a `REGEXP`")
	flags.Var(&c.since, "since", "only lines newer than this, such as 30s, 10m or 3h")
	flags.StringVar(&c.sinceTime, "since-time", "", "only lines after this `TIME`, in RFC 3339 form")
	flags.Int64Var(&c.tail, "tail", -1, "start with the last `N` lines of each container; -1 means all")
	flags.BoolVar(&c.timestamps, "timestamps", false, "put its time before each line")
	cmd.MarkFlagsMutuallyExclusive("since", "since-time")
	return cmd
}

func (c *logsCommand) run(ctx context.Context, s session, args []string) error {
	if len(args) > 1 {
		c.filter.PodName = args[1]
	}
	if c.tail >= 0 {
		c.filter.TailLines = &c.tail
	}
	c.filter.Since = c.since.time
	if c.sinceTime != "" {
		since, err := time.Parse(time.RFC3339, c.sinceTime)
		if err != nil {
			return refuse("--since-time takes a time such as 2026-01-31T09:00:00Z, not %q", c.sinceTime)
		}
		c.filter.Since = timestamppb.New(since)
	}
	workflow, err := s.identify(ctx, args[0])
	if err != nil {
		return err
	}
	request := &landfallv1.ReadLogsRequest{Namespace: workflow.Namespace, Name: workflow.Name, Uid: workflow.Uid, Filter: &c.filter, Follow: c.follow}
	return s.printLogs(ctx, request, c.timestamps)
}

func (s session) printLogs(ctx context.Context, request *landfallv1.ReadLogsRequest, timestamps bool) error {
	format := render.LogFormat{Style: s.style(s.stdout), Timestamps: timestamps, Containers: request.GetFilter().GetContainer() == ""}
	printed := false
	for line, err := range s.client.ReadLogs(ctx, request) {
		if err != nil {
			return err
		}
		printed = true
		if _, err := fmt.Fprintln(s.stdout, format.Line(line)); err != nil {
			return err
		}
	}
	if pod := request.GetFilter().GetPodName(); pod != "" && !printed {
		return s.requirePod(ctx, request, pod)
	}
	return nil
}

// requirePod tells a pod that printed nothing from one that does not exist.
func (s session) requirePod(ctx context.Context, request *landfallv1.ReadLogsRequest, pod string) error {
	run, err := s.client.GetRun(ctx, &landfallv1.GetWorkflowRequest{Namespace: request.GetNamespace(), Name: request.GetName(), Uid: request.GetUid()})
	if err != nil {
		return err
	}
	for _, node := range run.Nodes {
		if slices.ContainsFunc(node.GetAttempts(), func(a *landfallv1.Attempt) bool { return a.GetPodName() == pod }) {
			return nil
		}
	}
	return fmt.Errorf("workflow %s has no pod %q: 'landfall get %[1]s' lists its pods", run.Workflow.GetName(), pod)
}
