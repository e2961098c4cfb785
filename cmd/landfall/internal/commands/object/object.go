// Package object has the commands under `landfall secret` and `landfall configmap`.
package object

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// kind is what the two groups differ in.
type kind struct {
	name    string
	aliases []string
	list    func(c *client.Client, ctx context.Context, namespace string) iter.Seq2[*landfallv1.ObjectSummary, error]
	delete  func(ctx context.Context, s cli.Session, name string) error
}

// Commands gives `landfall secret` and `landfall configmap`.
func Commands(g *cli.Globals) []*cobra.Command {
	secrets := kind{"Secret", []string{"secrets"}, (*client.Client).Secrets, func(ctx context.Context, s cli.Session, name string) error {
		_, err := s.Client.Objects().DeleteSecret(ctx, &landfallv1.DeleteSecretRequest{Namespace: s.Namespace(), Name: name})
		return err
	}}
	configMaps := kind{"ConfigMap", []string{"configmaps", "cm"}, (*client.Client).ConfigMaps, func(ctx context.Context, s cli.Session, name string) error {
		_, err := s.Client.Objects().DeleteConfigMap(ctx, &landfallv1.DeleteConfigMapRequest{Namespace: s.Namespace(), Name: name})
		return err
	}}
	return []*cobra.Command{secrets.newGroup(g), configMaps.newGroup(g)}
}

func (k kind) command() string { return strings.ToLower(k.name) }

func (k kind) newGroup(g *cli.Globals) *cobra.Command {
	return cli.Group(&cobra.Command{
		Use: k.command(), Aliases: k.aliases,
		Short:   fmt.Sprintf("List and delete the %ss of a server with no cluster", k.name),
		Example: fmt.Sprintf("  landfall apply %s.yaml\n  landfall %[1]s list", k.command()),
	}, k.newListCommand(g), &cobra.Command{
		Use: "delete NAME...", Short: fmt.Sprintf("Delete %ss; steps that have started go on", k.name),
		Example: "  landfall " + k.command() + " delete warehouse",
		Args:    usage.Args("a "+k.name+"'s name", usage.Many),
		RunE: g.Connected(func(ctx context.Context, s cli.Session, names []string) error {
			return s.ForEachName(names, "deleted", func(name string) error { return k.delete(ctx, s, name) })
		}),
	})
}

func (k kind) newListCommand(g *cli.Globals) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: fmt.Sprintf("List a namespace's %ss and their keys, without the values", k.name),
		Example: "  landfall " + k.command() + " list -o json",
		Args:    cobra.NoArgs,
		RunE: g.Connected(func(ctx context.Context, s cli.Session, _ []string) error {
			var found []*landfallv1.ObjectSummary
			for summary, err := range k.list(s.Client, ctx, s.Namespace()) {
				if err != nil {
					return err
				}
				found = append(found, summary)
			}
			return cli.List[*landfallv1.ObjectSummary]{
				Name: (*landfallv1.ObjectSummary).GetName, Table: render.Listing{Wide: format == "wide"}.Objects,
				Object: func(summary *landfallv1.ObjectSummary) any { return json.RawMessage(protojson.Format(summary)) },
				Empty:  fmt.Sprintf("No %ss in namespace %s.", k.name, render.Clean(s.Namespace())),
			}.Print(s.Console, format, found)
		}),
	}
	cli.AddOutputFlag(cmd, &format, "print the list in this format", "name", "wide", "json", "yaml")
	return cmd
}
