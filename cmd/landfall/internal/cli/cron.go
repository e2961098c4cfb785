package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const aCron = "a cron workflow's name"

func newCronCommand(g *globals) *cobra.Command {
	return newGroup(&cobra.Command{Use: "cron", Short: "Run workflows on a schedule", Example: `  landfall cron create nightly.yaml
  landfall cron history nightly`},
		newCronCreateCommand(g), newCronUpdateCommand(g), newCronGetCommand(g), newCronListCommand(g), newCronDeleteCommand(g),
		newCronLintCommand(g), newCronSuspendCommand(g), newCronResumeCommand(g),
		newCronBackfillCommand(g), newCronHistoryCommand(g), newCronNextCommand(g),
	)
}

// newGroup makes a command that only holds others, and refuses a word that is none of them.
func newGroup(group *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	group.Args = cobra.NoArgs
	group.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	group.AddCommand(commands...)
	return group
}

func newCronLintCommand(g *globals) *cobra.Command {
	cmd := newLintCommand(g)
	cmd.Short, cmd.Example = "Report every fault in cron workflows, with no server", "  landfall cron lint nightly.yaml"
	cobra.CheckErr(cmd.Flags().Set("kinds", "cronworkflows"))
	cobra.CheckErr(cmd.Flags().MarkHidden("kinds"))
	return cmd
}

func newCronSuspendCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "suspend CRON...", Short: "Skip the slots of cron workflows, until they are resumed",
		Example: "  landfall cron suspend nightly", Args: needs(aCron, many),
		RunE: g.connected(func(ctx context.Context, s session, names []string) error {
			return s.toEach(names, "suspended", func(name string) error {
				_, err := s.client.Crons.SuspendCron(ctx, &landfallv1.SuspendCronRequest{Namespace: s.namespace(), Name: name})
				return err
			})
		}),
	}
}

func newCronResumeCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "resume CRON...", Short: "Let suspended cron workflows run again",
		Example: "  landfall cron resume nightly", Args: needs(aCron, many),
		RunE: g.connected(func(ctx context.Context, s session, names []string) error {
			return s.toEach(names, "resumed", func(name string) error {
				_, err := s.client.Crons.ResumeCron(ctx, &landfallv1.ResumeCronRequest{Namespace: s.namespace(), Name: name})
				return err
			})
		}),
	}
}

func newCronDeleteCommand(g *globals) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "delete [CRON...]", Short: "Delete cron workflows, with their runs and their ledgers",
		Example: "  landfall cron delete nightly",
		Args: func(cmd *cobra.Command, names []string) error {
			switch {
			case !all:
				return needs(aCron+", or --all", many)(cmd, names)
			case len(names) > 0:
				return namesAndSelectors("--all")
			}
			return nil
		},
		RunE: g.connected(func(ctx context.Context, s session, names []string) error {
			if all {
				crons, err := s.listCrons(ctx, s.namespace(), "")
				if err != nil {
					return err
				}
				for _, cron := range crons {
					names = append(names, cron.Name)
				}
			}
			return s.toEach(names, "deleted", func(name string) error {
				_, err := s.client.Crons.DeleteCron(ctx, &landfallv1.DeleteCronRequest{Namespace: s.namespace(), Name: name})
				return err
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "every cron workflow in the namespace")
	return cmd
}

// toEach does something to each name, and says so.
func (c console) toEach(names []string, done string, do func(name string) error) error {
	return each(names, func(name string) error {
		err := do(name)
		if err == nil {
			fmt.Fprintln(c.stdout, render.Clean(name), done)
		}
		return err
	})
}
