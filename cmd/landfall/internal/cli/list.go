package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type listCommand struct {
	selection

	format    string
	noHeaders bool
}

func newListCommand(g *globals) *cobra.Command {
	c := &listCommand{}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List workflows, newest first",
		Example: `  landfall list
  landfall list -A --status Failed,Error --since 1d
  landfall list -l team=data -o name`,
		Args: cobra.NoArgs,
		RunE: g.connected(c.run),
	}
	c.addFlags(cmd)
	addOutputFlag(cmd, &c.format, "print the list in this format", "name", "json", "yaml", "wide")
	flags := cmd.Flags()
	flags.BoolVar(&c.running, "running", false, "only workflows that have not ended")
	flags.Var(&c.since, "since", "only workflows created within this time, such as 10m, 3h or 7d")
	flags.Int32Var(&c.pageSize, "chunk-size", 500, "fetch this many workflows at a time")
	flags.BoolVar(&c.noHeaders, "no-headers", false, "leave out the line of headings")
	cmd.MarkFlagsMutuallyExclusive("running", "completed")
	return cmd
}

func (c *listCommand) run(ctx context.Context, s session, _ []string) error {
	workflows, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	var text strings.Builder
	switch {
	case c.format == "json":
		return render.JSON(s.stdout, summaries(workflows))
	case c.format == "yaml":
		return render.YAML(s.stdout, summaries(workflows))
	case c.format == "name":
		for _, workflow := range workflows {
			text.WriteString(render.Clean(workflow.GetName()) + "\n")
		}
	case len(workflows) == 0:
		fmt.Fprintln(s.stderr, noneFound)
	default:
		listing := render.Listing{Namespaces: c.allNamespaces, NoHeaders: c.noHeaders, Wide: c.format == "wide" || s.archive != nil}
		text.WriteString(listing.Table(workflows, time.Now()))
	}
	_, err = fmt.Fprint(s.stdout, text.String())
	return err
}

const noneFound = "No workflows found."

func summaries(workflows []*landfallv1.Workflow) []*argojson.Workflow {
	views := make([]*argojson.Workflow, len(workflows))
	for i, workflow := range workflows {
		views[i] = argojson.Summary(workflow)
	}
	return views
}
