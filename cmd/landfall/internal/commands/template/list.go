package template

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newListCommand(g *cli.Globals, k kind) *cobra.Command {
	var t table
	request := &landfallv1.ListTemplatesRequest{}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List templates by name",
		Example: k.example("list", "list -l team=data -o name"),
		Args:    cobra.NoArgs,
		RunE: g.Connected(func(ctx context.Context, s cli.Session, _ []string) error {
			request.Namespace, t.Namespaces = k.scope(s.Namespace()), request.AllNamespaces
			found, err := s.Client.ListTemplates(ctx, request)
			if err != nil {
				return err
			}
			return t.print(s.Console, found)
		}),
	}
	t.addFlags(cmd, "name", "wide")
	cmd.Flags().StringVarP(&request.LabelSelector, "selector", "l", "", "only templates whose labels match this `SELECTOR`")
	if !k.cluster {
		cmd.Flags().BoolVarP(&request.AllNamespaces, "all-namespaces", "A", false, "look in every namespace")
	}
	return cmd
}

func newHistoryCommand(g *cli.Globals, k kind) *cobra.Command {
	var t table
	cmd := &cobra.Command{
		Use:     "history NAME",
		Short:   "List a template's revisions, newest first",
		Example: k.example("history library"),
		Args:    usage.Args(aTemplate, 1),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			found, err := s.Client.TemplateHistory(ctx, k.scope(s.Namespace()), names[0])
			if err != nil {
				return err
			}
			return t.print(s.Console, found)
		}),
	}
	t.addFlags(cmd, "wide")
	return cmd
}

// table prints a list of templates or of revisions.
type table struct {
	render.Listing

	format string
}

func (t *table) addFlags(cmd *cobra.Command, formats ...string) {
	cli.AddOutputFlag(cmd, &t.format, "print the list in this format", formats...)
	cmd.Flags().BoolVar(&t.NoHeaders, "no-headers", false, "leave out the line of headings")
}

func (t *table) print(c cli.Console, templates []*landfallv1.Template) error {
	t.Wide = t.format == "wide"
	return cli.List[*landfallv1.Template]{Name: (*landfallv1.Template).GetName, Table: t.Templates, Empty: "No templates found."}.Print(c, t.format, templates)
}
