package template

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type saveCommand struct {
	kind    kind
	mode    landfallv1.SaveMode
	printer printer
	strict  bool
}

func newSaveCommand(g *cli.Globals, k kind, mode landfallv1.SaveMode) *cobra.Command {
	c := &saveCommand{kind: k, mode: mode}
	verb, short := "create", "Store new templates"
	if mode == landfallv1.SaveMode_SAVE_MODE_UPDATE {
		verb, short = "update", "Store the next revision of templates that exist"
	}
	cmd := &cobra.Command{
		Use:     verb + " FILE...",
		Short:   short,
		Example: k.example(verb + " library.yaml"),
		Args:    usage.Files,
		RunE:    g.Connected(c.run),
	}
	c.printer.addFlags(cmd)
	cmd.Flags().BoolVar(&c.strict, "strict", true, "refuse unknown fields")
	return cmd
}

func (c *saveCommand) run(ctx context.Context, s cli.Session, paths []string) error {
	in := manifest.Load(s.Stdin, paths, c.strict)
	in.Keep(c.kind.String(), "this command")
	subs := in.PrepareAll(s.Globals, nil, manifest.Library{Templates: manifest.Templates(in.Documents), Mode: lint.ClientSide})
	if err := in.Require(s.Console, c.kind.String()); err != nil {
		return err
	}
	return cli.Each(subs, func(sub *manifest.Submission) error {
		saved, err := sub.SaveTemplate(ctx, s, c.mode, subs)
		if err != nil {
			return err
		}
		if saved.GetUnchanged() {
			fmt.Fprintf(s.Stderr, "%s is unchanged.\n", saved.GetTemplate().GetName())
		}
		return c.printer.print(s.Console, saved.GetTemplate(), saved.GetManifest())
	})
}
