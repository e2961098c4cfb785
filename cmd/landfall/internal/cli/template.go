package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// templateKind is what the commands "template" and "cluster-template" differ in.
type templateKind struct {
	command string
	aliases []string
	cluster bool
}

var (
	namespacedTemplates = templateKind{command: "template"}
	clusterTemplates    = templateKind{command: "cluster-template", aliases: []string{"cwftmpl", "cwft"}, cluster: true}
)

const aTemplate = "a template's name"

func (k templateKind) String() string { return definition.Ref{ClusterScope: k.cluster}.Kind() }

// scope is the namespace to put in a request.
func (k templateKind) scope(namespace string) string {
	if k.cluster {
		return ""
	}
	return namespace
}

// example writes command lines, each given without its "landfall template".
func (k templateKind) example(lines ...string) string {
	prefix := "  landfall " + k.command + " "
	return prefix + strings.Join(lines, "\n"+prefix)
}

func newTemplateCommand(g *globals, k templateKind) *cobra.Command {
	cmd := &cobra.Command{
		Use:     k.command,
		Aliases: k.aliases,
		Short:   fmt.Sprintf("Keep %ss on a server", k),
		Example: k.example("create library.yaml", "history library"),
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newTemplateSaveCommand(g, k, landfallv1.SaveMode_SAVE_MODE_CREATE), newTemplateSaveCommand(g, k, landfallv1.SaveMode_SAVE_MODE_UPDATE),
		newTemplateGetCommand(g, k), newTemplateListCommand(g, k), newTemplateHistoryCommand(g, k),
		newTemplateDeleteCommand(g, k), newTemplateLintCommand(g, k),
	)
	return cmd
}

func newTemplateLintCommand(g *globals, k templateKind) *cobra.Command {
	c := &lintCommand{kinds: []string{strings.ToLower(k.String()) + "s"}}
	cmd := c.command(g)
	cmd.Short, cmd.Example = fmt.Sprintf("Report every fault in %ss, with no server", k), k.example("lint templates/")
	return cmd
}

func newTemplateDeleteCommand(g *globals, k templateKind) *cobra.Command {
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
		RunE: g.connected(func(ctx context.Context, s session, names []string) error {
			return deleteTemplates(ctx, s, k.scope(s.namespace()), names)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "delete every "+k.String())
	return cmd
}

// deleteTemplates takes no names to mean all.
func deleteTemplates(ctx context.Context, s session, scope string, names []string) error {
	if len(names) == 0 {
		found, err := s.client.ListTemplates(ctx, &landfallv1.ListTemplatesRequest{Namespace: scope})
		if err != nil {
			return err
		}
		for _, template := range found {
			names = append(names, template.GetName())
		}
	}
	return each(names, func(name string) error {
		_, err := s.client.Templates().DeleteTemplate(ctx, &landfallv1.DeleteTemplateRequest{Namespace: scope, Name: name})
		if err == nil {
			fmt.Fprintln(s.stdout, name, "deleted")
		}
		return err
	})
}
