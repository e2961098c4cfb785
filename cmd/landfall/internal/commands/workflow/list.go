package workflow

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type listCommand struct {
	selector.Workflows

	format    string
	noHeaders bool
}

func newListCommand(g *cli.Globals, archive bool) *cobra.Command {
	c := &listCommand{}
	c.Scope.Archive = archive
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List workflows, newest first",
		Example: `  landfall list
  landfall list -A --status Failed,Error --since 1d
  landfall list -l team=data -o name`,
		Args: cobra.NoArgs,
		RunE: g.Connected(c.run),
	}
	if !archive {
		kept.AddFlag(cmd)
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.runAnywhere(cmd, g) }
	}
	c.AddSelectorFlags(cmd)
	c.AddFilterFlags(cmd)
	cli.AddOutputFlag(cmd, &c.format, "print the list in this format", "name", "json", "yaml", "wide")
	flags := cmd.Flags()
	flags.BoolVar(&c.Running, "running", false, "only workflows that have not ended")
	flags.Var(&c.Since, "since", "only workflows created within this time, such as 10m, 3h or 7d")
	flags.Int32Var(&c.PageSize, "chunk-size", 500, "fetch this many workflows at a time")
	flags.BoolVar(&c.noHeaders, "no-headers", false, "leave out the line of headings")
	cmd.MarkFlagsMutuallyExclusive("running", "completed")
	return cmd
}

// runAnywhere lists the kept runs or the server's workflows, and never both.
func (c *listCommand) runAnywhere(cmd *cobra.Command, g *cli.Globals) error {
	workflows, local, err := kept.Listed(cmd, g)
	if err == nil && !local {
		return g.Connected(c.run)(cmd, nil)
	}
	if err == nil {
		workflows, err = c.Among(workflows, g.NamespaceFlag)
	}
	if err != nil {
		return err
	}
	return c.print(g.Console(cmd), workflows)
}

func (c *listCommand) run(ctx context.Context, s cli.Session, _ []string) error {
	workflows, err := c.Find(ctx, s)
	if err != nil {
		return err
	}
	return c.print(s.Console, workflows)
}

func (c *listCommand) print(con cli.Console, workflows []*landfallv1.Workflow) error {
	return cli.List[*landfallv1.Workflow]{
		Name:   (*landfallv1.Workflow).GetName,
		Object: func(workflow *landfallv1.Workflow) any { return argojson.Summary(workflow) },
		Table:  render.Listing{Namespaces: c.AllNamespaces, NoHeaders: c.noHeaders, Wide: c.format == "wide" || c.Scope.Archive}.Workflows,
		Empty:  selector.NoneFound,
	}.Print(con, c.format, workflows)
}
