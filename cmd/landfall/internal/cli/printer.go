package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
)

// printer prints workflows one after another, as --output asks.
type printer struct {
	nodeFilter

	format  string
	printed bool
}

func (p *printer) addFlags(cmd *cobra.Command, formats ...string) {
	addOutputFlag(cmd, &p.format, "print the workflow in this format", formats...)
	p.nodeFilter.addFlags(cmd)
}

// isForPrograms reports whether standard output must hold nothing else.
func (p *printer) isForPrograms() bool {
	return p.format == "name" || p.format == "json" || p.format == "yaml"
}

func (p *printer) print(c console, run *client.Run) error {
	view, err := argojson.New(run.Whole())
	if err != nil {
		return err
	}
	return p.printView(c, view, run)
}

func (p *printer) printView(c console, view *argojson.Workflow, run *client.Run) error {
	switch {
	case p.printed && p.format == "yaml":
		fmt.Fprintln(c.stdout, "---")
	case p.printed && !p.isForPrograms():
		fmt.Fprintln(c.stdout)
	}
	p.printed = true
	var text string
	switch now := time.Now(); p.format {
	case "json":
		return render.JSON(c.stdout, view)
	case "yaml":
		return render.YAML(c.stdout, view)
	case "name":
		text = render.Clean(cmp.Or(view.Name, view.GenerateName)) + "\n"
	case "short":
		text = render.Details(run.Workflow, view, now)
	default:
		tree := render.Tree{Style: c.style(c.stdout), Wide: p.format == "wide", Keep: p.keep}
		text = render.Details(run.Workflow, view, now) + tree.Nodes(run.Nodes, now)
	}
	_, err := fmt.Fprint(c.stdout, text)
	return err
}
