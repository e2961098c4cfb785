package cron

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
)

type listCommand struct {
	format, selector string
	allNamespaces    bool
}

func newListCommand(g *cli.Globals) *cobra.Command {
	c := &listCommand{}
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List cron workflows",
		Example: "  landfall cron list -A -l team=data", Args: cobra.NoArgs, RunE: g.Connected(c.run),
	}
	cli.AddOutputFlag(cmd, &c.format, "print the list in this format", "name", "json", "yaml", "wide")
	cmd.Flags().BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	cmd.Flags().StringVarP(&c.selector, "selector", "l", "", "only those whose labels match a `SELECTOR`, such as team=data,env!=dev")
	return cmd
}

func (c *listCommand) run(ctx context.Context, s cli.Session, _ []string) error {
	namespace := s.Namespace()
	if c.allNamespaces {
		namespace = ""
	}
	crons, err := listCrons(ctx, s, namespace, c.selector)
	if err != nil {
		return err
	}
	return cli.List[render.Cron]{
		Name:   func(cron render.Cron) string { return cron.Name },
		Object: func(cron render.Cron) any { return cron.CronWorkflow },
		Table:  render.Listing{Namespaces: c.allNamespaces}.Crons,
		Empty:  "No cron workflows found.",
	}.Print(s.Console, c.format, crons)
}

func listCrons(ctx context.Context, s cli.Session, namespace, selector string) (crons []render.Cron, err error) {
	for stored, err := range s.Client.ListCrons(ctx, namespace, selector) {
		if err != nil {
			return nil, err
		}
		cron, err := render.NewCron(stored)
		if err != nil {
			return nil, err
		}
		crons = append(crons, cron)
	}
	return crons, nil
}
