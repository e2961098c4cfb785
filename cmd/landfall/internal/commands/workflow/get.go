package workflow

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
)

func newGetCommand(g *cli.Globals, archive bool) *cobra.Command {
	p, scope := &printer{}, selector.Scope{Archive: archive}
	cmd := &cobra.Command{
		Use:   "get WORKFLOW...",
		Short: "Show workflows and their steps",
		Example: `  landfall get @latest
  landfall get nightly-x7k2p --status Failed
  landfall get nightly-x7k2p -o json`,
		Args: usage.Args(selector.WorkflowArg, usage.Many),
	}
	get := func(ctx context.Context, s cli.Session, names []string) error {
		if err := p.Validate(); err != nil {
			return err
		}
		for _, name := range names {
			request, err := scope.Request(ctx, s, name)
			if err != nil {
				return err
			}
			run, err := s.Client.GetRun(ctx, request)
			if err != nil {
				return err
			}
			if err := p.print(s.Console, run); err != nil {
				return err
			}
		}
		return nil
	}
	if cmd.RunE = g.Connected(get); !archive {
		kept.ReadingEach(g, cmd, get)
	}
	cli.AddOutputFlag(cmd, &p.Format, "print the workflow in this format", "name", "json", "yaml", "wide", "short")
	p.AddTreeFlags(cmd)
	scope.AddFlags(cmd)
	return cmd
}

// printer prints workflows one after another, as --output asks.
type printer struct {
	cli.Printer
	selector.NodeFilter
}

func (p *printer) print(c cli.Console, run *client.Run) error {
	object, err := argojson.New(run.Whole())
	if err != nil {
		return err
	}
	return p.printObject(c, object, run)
}

func (p *printer) printObject(c cli.Console, object *argojson.Workflow, run *client.Run) error {
	return p.Print(c.Stdout, cmp.Or(object.Name, object.GenerateName), object, func() string {
		now := time.Now()
		text := render.Details(run.Workflow, object, now)
		if p.Format != "short" {
			text += render.Tree{Style: c.Style(c.Stdout), Wide: p.Format == "wide", Keep: p.Keep}.Nodes(run.Nodes, now)
		}
		return text
	})
}
