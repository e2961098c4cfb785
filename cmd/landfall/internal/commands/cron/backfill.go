package cron

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type backfillCommand struct {
	request            landfallv1.BackfillCronRequest
	start, end, layout string
}

func newBackfillCommand(g *cli.Globals) *cobra.Command {
	c := &backfillCommand{}
	cmd := &cobra.Command{
		Use: "backfill CRON", Short: "Run the past slots that have had no run",
		Long: `Have the server run each slot after --start and up to --end that has had no run, oldest first.
Repeating the command adds none. A time with no zone is in the schedule's.`,
		Example: `  landfall cron backfill nightly --start 2026-03-01 --end 2026-03-08
  landfall cron backfill hourly --start 2026-03-01T06:30:00Z --parallel`,
		Args: usage.Args(aCron, 1), RunE: g.Connected(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.start, "start", "", "begin with the first slot after this `TIME`")
	flags.StringVar(&c.end, "end", "", "finish with the last slot up to this `TIME` (default now)")
	flags.StringVar(&c.layout, "format", time.RFC1123, "Go's `LAYOUT` for the two times; RFC 3339 and plain dates are always read")
	flags.BoolVar(&c.request.Parallel, "parallel", false, "start all the runs at once, not each when the last has ended")
	flags.StringVar(&c.request.Parameter, "argname", "cronScheduleTime", "give each run its slot's time in this `PARAMETER`")
	flags.StringVar(&c.request.Label, "name", "", "label the runs workflows.argoproj.io/backfill=`NAME` (default the cron workflow's)")
	flags.Int32Var(&c.request.Limit, "maxworkflowcount", 1000, "refuse a period with more slots than this, up to 10000")
	cobra.CheckErr(cmd.MarkFlagRequired("start"))
	return cmd
}

func (c *backfillCommand) run(ctx context.Context, s cli.Session, names []string) error {
	cron, err := getCron(ctx, s, names[0])
	if err != nil {
		return err
	}
	c.request.Namespace, c.request.Name = cron.Namespace, cron.Name
	if c.request.Start, err = readTime("--start", c.start, c.layout, cron.Zone()); err != nil {
		return err
	}
	if c.request.End, err = readTime("--end", c.end, c.layout, cron.Zone()); err != nil {
		return err
	}
	response, err := s.Client.Crons.BackfillCron(ctx, &c.request)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s.Stdout, "%s: %d queued, %d already started or pending\n", render.Clean(cron.Name), response.GetQueued(), response.GetPassedOver())
	return err
}

// readTime reads a flag's time in a layout, or in one of the usual ones. It gives nil for no text.
func readTime(flag, text, layout string, zone *time.Location) (*timestamppb.Timestamp, error) {
	if text == "" {
		return nil, nil
	}
	for _, layout := range []string{layout, time.RFC3339, time.RFC1123Z, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		t, err := time.ParseInLocation(layout, text, zone)
		if err != nil {
			continue
		}
		// Go reads an abbreviation that the zone does not use as UTC.
		if name, offset := t.Zone(); offset == 0 && t.Location() != zone && name != "" && name != "UTC" && name != "GMT" {
			return nil, usage.Errorf("%s: %s is not an abbreviation of the schedule's zone: write an offset, as in 2026-03-01T06:30:00-05:00", flag, name)
		}
		return timestamppb.New(t), nil
	}
	return nil, usage.Errorf("%s: %q is not a time such as 2026-03-01, 2026-03-01T06:30:00Z or %q", flag, text, layout)
}
