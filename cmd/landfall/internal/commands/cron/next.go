package cron

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/language/schedule"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type nextCommand struct {
	count int32
	after string
}

func newNextCommand(g *cli.Globals) *cobra.Command {
	c := &nextCommand{}
	cmd := &cobra.Command{
		Use: "next CRON|FILE", Short: "Show the coming slots, in the schedule's zone",
		Long: `Show the coming slots of a stored cron workflow, or of the one in a file, which needs no server.`,
		Example: `  landfall cron next nightly
  landfall cron next nightly.yaml --after 2027-03-27 --count 3`,
		Args: usage.Args(aCron+", or a file", 1), RunE: g.Connected(c.run),
	}
	cmd.Flags().Int32Var(&c.count, "count", 10, "show this many slots, up to 1000")
	cmd.Flags().StringVar(&c.after, "after", "", "start after this `TIME`, such as 2027-03-27 or 2027-03-27T12:00:00Z (default now)")
	return cmd
}

func (c *nextCommand) run(ctx context.Context, s cli.Session, args []string) error {
	if c.count < 1 || c.count > 1000 {
		return usage.Errorf("--count must be from 1 to 1000")
	}
	find := c.ofStored
	if isFile(args[0]) {
		find = c.ofFile
	}
	times, err := find(ctx, s, args[0])
	if err == nil && len(times) == 0 {
		fmt.Fprintln(s.Stderr, "No slot is to come.")
	}
	for _, slot := range times {
		fmt.Fprintln(s.Stdout, render.Clean(slot))
	}
	return err
}

func isFile(word string) bool {
	info, err := os.Stat(word)
	return err == nil && !info.IsDir() || word == "-" || strings.ContainsAny(word, `/\`) || manifest.HasExtension(word)
}

func (c *nextCommand) ofStored(ctx context.Context, s cli.Session, name string) ([]string, error) {
	cron, err := getCron(ctx, s, name)
	if err != nil {
		return nil, err
	}
	after, err := readTime("--after", c.after, time.RFC1123, cron.Zone())
	if err != nil {
		return nil, err
	}
	response, err := s.Client.Crons.PreviewSlots(ctx, &landfallv1.PreviewSlotsRequest{Namespace: cron.Namespace, Name: name, Count: c.count, After: after})
	return response.GetTimes(), err
}

func (c *nextCommand) ofFile(_ context.Context, s cli.Session, path string) ([]string, error) {
	in := manifest.Load(s.Stdin, []string{path}, true)
	documents := slices.DeleteFunc(in.Documents, func(d *spec.Document) bool { return d.CronWorkflow == nil })
	for _, document := range documents {
		in.Add(document.Locate(lint.CronSettings(document.CronWorkflow)))
	}
	if err := manifest.Report(s.Console, in.Problems()); err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, usage.Errorf("the input must have one CronWorkflow, and has %d", len(documents))
	}
	cron := documents[0].CronWorkflow
	parsed, err := schedule.Parse(cron.Spec.Schedules, cron.Spec.Timezone)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	after, err := readTime("--after", c.after, time.RFC1123, parsed.Zone())
	if err != nil {
		return nil, err
	}
	return parsed.Preview(cmp.Or(after, timestamppb.Now()).AsTime(), int(c.count)), nil
}
