package cron

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newGetCommand(g *cli.Globals) *cobra.Command {
	p := &printer{}
	cmd := &cobra.Command{
		Use: "get CRON...", Short: "Show cron workflows",
		Example: "  landfall cron get nightly -o yaml", Args: usage.Args(aCron, usage.Many),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			return cli.Each(names, func(name string) error {
				cron, err := s.Client.GetCron(ctx, s.Namespace(), name)
				if err != nil {
					return err
				}
				return p.print(s.Console, cron)
			})
		}),
	}
	p.addOutputFlag(cmd)
	return cmd
}

// printer prints cron workflows one after another, as --output asks.
type printer struct{ cli.Printer }

func (p *printer) addOutputFlag(cmd *cobra.Command) {
	cli.AddOutputFlag(cmd, &p.Format, "print the cron workflow in this format", "name", "json", "yaml", "wide")
}

func (p *printer) print(c cli.Console, stored *landfallv1.Cron) error {
	cron, err := render.NewCron(stored)
	if err != nil {
		return err
	}
	return p.Print(c.Stdout, cron.Name, cron.CronWorkflow, func() string { return cron.Details(time.Now()) })
}

func getCron(ctx context.Context, s cli.Session, name string) (render.Cron, error) {
	cron, err := s.Client.GetCron(ctx, s.Namespace(), name)
	if err != nil {
		return render.Cron{}, err
	}
	return render.NewCron(cron)
}
