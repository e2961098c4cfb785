package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// cronPrinter prints cron workflows one after another, as --output asks.
type cronPrinter struct {
	format  string
	printed bool
}

func (p *cronPrinter) addFlags(cmd *cobra.Command) {
	addOutputFlag(cmd, &p.format, "print the cron workflow in this format", "name", "json", "yaml", "wide")
}

func (p *cronPrinter) print(c console, stored *landfallv1.Cron) error {
	cron, err := viewOfCron(stored)
	if err != nil {
		return err
	}
	if p.printed {
		fmt.Fprint(c.stdout, map[string]string{"yaml": "---\n", "wide": "\n", "": "\n"}[p.format])
	}
	p.printed = true
	switch p.format {
	case "json":
		return render.JSON(c.stdout, cron.CronWorkflow)
	case "yaml":
		return render.YAML(c.stdout, cron.CronWorkflow)
	case "name":
		_, err = fmt.Fprintln(c.stdout, render.Clean(cron.Name))
	default:
		_, err = fmt.Fprint(c.stdout, cron.Details(time.Now()))
	}
	return err
}

func viewOfCron(cron *landfallv1.Cron) (render.Cron, error) {
	view, err := argojson.Cron(cron)
	return render.Cron{CronWorkflow: view, Next: cron.GetNextSlot(), Missed: cron.GetStatus().GetMissed()}, err
}

func (s session) getCron(ctx context.Context, name string) (render.Cron, error) {
	cron, err := s.client.GetCron(ctx, s.namespace(), name)
	if err != nil {
		return render.Cron{}, err
	}
	return viewOfCron(cron)
}

func (s session) listCrons(ctx context.Context, namespace, selector string) (crons []render.Cron, err error) {
	for stored, err := range s.client.ListCrons(ctx, namespace, selector) {
		if err != nil {
			return nil, err
		}
		cron, err := viewOfCron(stored)
		if err != nil {
			return nil, err
		}
		crons = append(crons, cron)
	}
	return crons, nil
}

func newCronGetCommand(g *globals) *cobra.Command {
	p := &cronPrinter{}
	cmd := &cobra.Command{
		Use: "get CRON...", Short: "Show cron workflows",
		Example: "  landfall cron get nightly -o yaml", Args: needs(aCron, many),
		RunE: g.connected(func(ctx context.Context, s session, names []string) error {
			return each(names, func(name string) error {
				cron, err := s.client.GetCron(ctx, s.namespace(), name)
				if err != nil {
					return err
				}
				return p.print(s.console, cron)
			})
		}),
	}
	p.addFlags(cmd)
	return cmd
}

type cronListCommand struct {
	format, selector string
	allNamespaces    bool
}

func newCronListCommand(g *globals) *cobra.Command {
	c := &cronListCommand{}
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List cron workflows",
		Example: "  landfall cron list -A -l team=data", Args: cobra.NoArgs, RunE: g.connected(c.run),
	}
	addOutputFlag(cmd, &c.format, "print the list in this format", "name", "json", "yaml", "wide")
	cmd.Flags().BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	cmd.Flags().StringVarP(&c.selector, "selector", "l", "", "only those whose labels match a `SELECTOR`, such as team=data,env!=dev")
	return cmd
}

func (c *cronListCommand) run(ctx context.Context, s session, _ []string) error {
	namespace := s.namespace()
	if c.allNamespaces {
		namespace = ""
	}
	crons, err := s.listCrons(ctx, namespace, c.selector)
	if err != nil {
		return err
	}
	views := make([]*argojson.CronWorkflow, len(crons))
	for i, cron := range crons {
		views[i] = cron.CronWorkflow
	}
	switch {
	case c.format == "json":
		return render.JSON(s.stdout, views)
	case c.format == "yaml":
		return render.YAML(s.stdout, views)
	case c.format == "name":
		for _, cron := range crons {
			fmt.Fprintln(s.stdout, render.Clean(cron.Name))
		}
	case len(crons) == 0:
		fmt.Fprintln(s.stderr, "No cron workflows found.")
	default:
		_, err = fmt.Fprint(s.stdout, render.Listing{Namespaces: c.allNamespaces}.Crons(crons, time.Now()))
	}
	return err
}
