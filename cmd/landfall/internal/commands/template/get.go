package template

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newGetCommand(g *cli.Globals, k kind) *cobra.Command {
	var p printer
	var revision int64
	cmd := &cobra.Command{
		Use:     "get NAME...",
		Short:   "Show templates",
		Example: k.example("get library", "get library --revision 2 -o yaml"),
		Args:    usage.Args(aTemplate, usage.Many),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			return cli.Each(names, func(name string) error {
				found, err := s.Client.Template(ctx, k.scope(s.Namespace()), name, revision)
				if err != nil {
					return err
				}
				return p.print(s.Console, found.GetTemplate(), found.GetManifest())
			})
		}),
	}
	p.addFlags(cmd)
	cmd.Flags().Int64Var(&revision, "revision", 0, "show this `NUMBER`, not the newest")
	return cmd
}

// printer prints templates one after another, as --output asks.
type printer struct{ cli.Printer }

func (p *printer) addFlags(cmd *cobra.Command) {
	cli.AddOutputFlag(cmd, &p.Format, "print the template in this format", "name", "json", "yaml", "wide")
}

func (p *printer) print(c cli.Console, template *landfallv1.Template, manifest string) error {
	var stored spec.Workflow
	if err := json.Unmarshal([]byte(manifest), &stored); err != nil {
		return fmt.Errorf("decode the template %s: %w", template.GetName(), err)
	}
	stored.Generation, stored.CreationTimestamp = template.GetRevision(), metav1.NewTime(template.GetCreatedAt().AsTime())
	return p.Print(c.Stdout, stored.Name, &stored, func() string { return render.TemplateDetails(template, &stored.Spec, time.Now()) })
}
