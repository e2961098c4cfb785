package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type templateSaveCommand struct {
	kind    templateKind
	mode    landfallv1.SaveMode
	printer templatePrinter
	strict  bool
}

func newTemplateSaveCommand(g *globals, k templateKind, mode landfallv1.SaveMode) *cobra.Command {
	c := &templateSaveCommand{kind: k, mode: mode}
	verb, short := "create", "Store new templates"
	if mode == landfallv1.SaveMode_SAVE_MODE_UPDATE {
		verb, short = "update", "Store the next revision of templates that exist"
	}
	cmd := &cobra.Command{
		Use:     verb + " FILE...",
		Short:   short,
		Example: k.example(verb + " library.yaml"),
		Args:    needs(`a file, or "-" for standard input`, many),
		RunE:    g.connected(c.run),
	}
	c.printer.addFlags(cmd)
	cmd.Flags().BoolVar(&c.strict, "strict", true, "refuse unknown fields")
	return cmd
}

func (c *templateSaveCommand) run(ctx context.Context, s session, paths []string) error {
	documents, loading := s.load(paths, c.strict)
	documents, problems := ofKind(documents, c.kind.String(), "this command")
	subs := make([]*submission, len(documents))
	for i, document := range documents {
		subs[i] = s.prepare(document, nil, surroundings{storedAmong(documents), lint.ClientSide})
		problems = append(problems, subs[i].problems...)
	}
	if err := s.report(inOrder(loading, append(problems, nameClashes(subs)...))); err != nil {
		return err
	}
	if len(subs) == 0 {
		return refuse("the input has no %s", c.kind)
	}
	return each(subs, func(sub *submission) error {
		saved, err := s.save(ctx, sub, c.mode, subs)
		if err != nil {
			return err
		}
		if saved.GetUnchanged() {
			fmt.Fprintf(s.stderr, "%s is unchanged.\n", saved.GetTemplate().GetName())
		}
		return c.printer.print(s.console, saved.GetTemplate(), saved.GetManifest())
	})
}

// save stores a template, and reports what the server says of it against the user's own file.
// It passes over warnings about the others of the batch, which the server may not have yet.
func (s session) save(ctx context.Context, sub *submission, mode landfallv1.SaveMode, batch []*submission) (*landfallv1.SaveTemplateResponse, error) {
	manifest, err := sub.document.VersionedJSON()
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", sub.document.File, err)
	}
	saved, err := s.client.Templates().SaveTemplate(ctx,
		&landfallv1.SaveTemplateRequest{Namespace: sub.workflow.Namespace, Manifest: string(manifest), Mode: mode})
	problems := slices.DeleteFunc(append(client.Refusal(err), client.Problems(saved.GetWarnings())...), func(p spec.Problem) bool {
		return p.Warning && slices.ContainsFunc(batch, func(other *submission) bool {
			return strings.Contains(p.Message, definition.RefTo(other.workflow).String())
		})
	})
	if refused := s.report(sub.news(problems)); refused != nil {
		return nil, refused
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sub.document.File, err)
	}
	return saved, nil
}
