// Package cron has the commands under `landfall cron`.
package cron

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/lint"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const aCron = "a cron workflow's name"

// Command gives `landfall cron`.
func Command(g *cli.Globals) *cobra.Command {
	return cli.Group(&cobra.Command{Use: "cron", Short: "Run workflows on a schedule", Example: `  landfall cron create nightly.yaml
  landfall cron history nightly`},
		newCreateCommand(g), newUpdateCommand(g), newGetCommand(g), newListCommand(g), newDeleteCommand(g),
		newLintCommand(g), newSuspendCommand(g), newResumeCommand(g),
		newBackfillCommand(g), newHistoryCommand(g), newNextCommand(g),
	)
}

func newLintCommand(g *cli.Globals) *cobra.Command {
	cmd := lint.Command(g)
	cmd.Short, cmd.Example = "Report every problem in cron workflows, with no server", "  landfall cron lint nightly.yaml"
	cobra.CheckErr(cmd.Flags().Set("kinds", "cronworkflows"))
	cobra.CheckErr(cmd.Flags().MarkHidden("kinds"))
	return cmd
}

func newSuspendCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "suspend CRON...", Short: "Skip the slots of cron workflows, until they are resumed",
		Example: "  landfall cron suspend nightly", Args: usage.Args(aCron, usage.Many),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			return s.ForEachName(names, "suspended", func(name string) error {
				_, err := s.Client.Crons.SuspendCron(ctx, &landfallv1.SuspendCronRequest{Namespace: s.Namespace(), Name: name})
				return err
			})
		}),
	}
}

func newResumeCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use: "resume CRON...", Short: "Let suspended cron workflows run again",
		Example: "  landfall cron resume nightly", Args: usage.Args(aCron, usage.Many),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			return s.ForEachName(names, "resumed", func(name string) error {
				_, err := s.Client.Crons.ResumeCron(ctx, &landfallv1.ResumeCronRequest{Namespace: s.Namespace(), Name: name})
				return err
			})
		}),
	}
}

func newDeleteCommand(g *cli.Globals) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "delete [CRON...]", Short: "Delete cron workflows, with their runs and their ledgers",
		Example: "  landfall cron delete nightly",
		Args: func(cmd *cobra.Command, names []string) error {
			switch {
			case !all:
				return usage.Args(aCron+", or --all", usage.Many)(cmd, names)
			case len(names) > 0:
				return usage.NamesAndSelectors("--all")
			}
			return nil
		},
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			if all {
				crons, err := listCrons(ctx, s, s.Namespace(), "")
				if err != nil {
					return err
				}
				for _, cron := range crons {
					names = append(names, cron.Name)
				}
			}
			return s.ForEachName(names, "deleted", func(name string) error {
				_, err := s.Client.Crons.DeleteCron(ctx, &landfallv1.DeleteCronRequest{Namespace: s.Namespace(), Name: name})
				return err
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "every cron workflow in the namespace")
	return cmd
}
