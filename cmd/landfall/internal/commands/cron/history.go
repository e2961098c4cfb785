package cron

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
)

type historyCommand struct {
	format string
	limit  uint
}

func newHistoryCommand(g *cli.Globals) *cobra.Command {
	c := &historyCommand{}
	cmd := &cobra.Command{
		Use: "history CRON", Short: "Show what became of each slot, newest first",
		Example: `  landfall cron history nightly --limit 7
  landfall cron history nightly -o json`,
		Args: usage.Args(aCron, 1), RunE: g.Connected(c.run),
	}
	cli.AddOutputFlag(cmd, &c.format, "print the slots in this format", "json", "yaml")
	cmd.Flags().UintVar(&c.limit, "limit", 0, "show only this many slots (default all that the ledger keeps)")
	return cmd
}

func (c *historyCommand) run(ctx context.Context, s cli.Session, names []string) error {
	cron, err := getCron(ctx, s, names[0])
	if err != nil {
		return err
	}
	var slots []render.Slot
	for slot, err := range s.Client.Slots(ctx, cron.Namespace, cron.Name) {
		if err != nil {
			return err
		}
		if slots = append(slots, render.NewSlot(slot, cron.Zone())); uint(len(slots)) == c.limit {
			break
		}
	}
	return cli.List[render.Slot]{
		Table: func(slots []render.Slot, _ time.Time) string { return render.Ledger(slots) },
		Empty: "No slot has come yet.",
	}.Print(s.Console, c.format, slots)
}
