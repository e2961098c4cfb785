// Package template has the commands under `landfall template` and `landfall cluster-template`.
package template

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/lint"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// kind is what the commands "template" and "cluster-template" differ in.
type kind struct {
	command string
	aliases []string
	cluster bool
}

const aTemplate = "a template's name"

func (k kind) String() string { return definition.Ref{ClusterScope: k.cluster}.Kind() }

// scope is the namespace to put in a request.
func (k kind) scope(namespace string) string {
	if k.cluster {
		return ""
	}
	return namespace
}

// example writes command lines, each given without its "landfall template".
func (k kind) example(lines ...string) string {
	prefix := "  landfall " + k.command + " "
	return prefix + strings.Join(lines, "\n"+prefix)
}

// Commands gives `landfall template` and `landfall cluster-template`.
func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{
		newGroup(g, kind{command: "template"}),
		newGroup(g, kind{command: "cluster-template", aliases: []string{"cwftmpl", "cwft"}, cluster: true}),
	}
}

func newGroup(g *cli.Globals, k kind) *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:     k.command,
		Aliases: k.aliases,
		Short:   fmt.Sprintf("Keep %ss on a server", k),
		Example: k.example("create library.yaml", "history library"),
	},
		newSaveCommand(g, k, landfallv1.SaveMode_SAVE_MODE_CREATE), newSaveCommand(g, k, landfallv1.SaveMode_SAVE_MODE_UPDATE),
		newGetCommand(g, k), newListCommand(g, k), newHistoryCommand(g, k),
		newDeleteCommand(g, k), newLintCommand(g, k),
	)
}

func newLintCommand(g *cli.Globals, k kind) *cobra.Command {
	cmd := lint.ForKind(g, k.String())
	cmd.Short, cmd.Example = fmt.Sprintf("Report every problem in %ss, with no server", k), k.example("lint templates/")
	return cmd
}

func newDeleteCommand(g *cli.Globals, k kind) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "delete [NAME...]",
		Short:   "Delete templates with all their revisions; workflows that have started go on",
		Example: k.example("delete library", "delete --all"),
		Args: func(_ *cobra.Command, names []string) error {
			if all == (len(names) > 0) {
				return errors.New("give either names or --all")
			}
			return nil
		},
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			return deleteTemplates(ctx, s, k.scope(s.Namespace()), names)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "delete every "+k.String())
	return cmd
}

// deleteTemplates takes no names to mean all.
func deleteTemplates(ctx context.Context, s cli.Session, scope string, names []string) error {
	if len(names) == 0 {
		found, err := s.Client.ListTemplates(ctx, &landfallv1.ListTemplatesRequest{Namespace: scope})
		if err != nil {
			return err
		}
		for _, template := range found {
			names = append(names, template.GetName())
		}
	}
	return s.ForEachName(names, "deleted", func(name string) error {
		_, err := s.Client.Templates().DeleteTemplate(ctx, &landfallv1.DeleteTemplateRequest{Namespace: scope, Name: name})
		return err
	})
}
