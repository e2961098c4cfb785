package workflow

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// newArchiveCommand repeats the plain commands for the workflows that have ended, archived or still listed, as argo does.
func newArchiveCommand(g *cli.Globals) *cobra.Command {
	const archive = true
	list, remove := newListCommand(g, archive), newDeleteCommand(g, archive)
	list.Short, list.Example = "List ended workflows, archived or not, newest first", "  landfall archive list --status Failed"
	remove.Short, remove.Long, remove.Example = "Delete ended workflows for good, with their logs", "", "  landfall archive delete --older 90d"
	return cli.Group(&cobra.Command{
		Use:     "archive",
		Short:   "Work with ended workflows, archived or not, by name or UID",
		Example: "  landfall archive list -l team=data\n  landfall archive get 0193f2a4-7c1e-7b55-9d2a-5f0c3e8a1b64",
	},
		list, newLabelKeysCommand(g), newLabelValuesCommand(g), newGetCommand(g, archive), newLogsCommand(g, archive),
		remove, newRetryCommand(g, archive), newResubmitCommand(g, archive),
	)
}

func newLabelKeysCommand(g *cli.Globals) *cobra.Command {
	return &cobra.Command{
		Use:     "list-label-keys",
		Short:   "List the keys of the ended workflows' labels",
		Example: "  landfall archive list-label-keys",
		Args:    cobra.NoArgs,
		RunE:    g.Connected(func(ctx context.Context, s cli.Session, _ []string) error { return listLabels(ctx, s, "") }),
	}
}

func newLabelValuesCommand(g *cli.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list-label-values",
		Short:   "List the values that one label has on the ended workflows",
		Example: "  landfall archive list-label-values -l team",
		Args:    cobra.NoArgs,
	}
	key := cmd.Flags().StringP("selector", "l", "", "the label's `KEY`")
	cobra.CheckErr(cmd.MarkFlagRequired("selector"))
	cmd.RunE = g.Connected(func(ctx context.Context, s cli.Session, _ []string) error { return listLabels(ctx, s, *key) })
	return cmd
}

func listLabels(ctx context.Context, s cli.Session, key string) error {
	request := &landfallv1.ListLabelsRequest{Namespace: s.Namespace(), LabelSelector: selector.Ended, IncludeArchived: true, Key: key}
	for {
		page, err := s.Client.Workflows.ListLabels(ctx, request)
		for _, item := range page.GetItems() {
			fmt.Fprintln(s.Stdout, render.Clean(item))
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return err
		}
	}
}
