// Package eventbinding has the commands under `landfall event-binding`.
package eventbinding

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Command gives `landfall event-binding`.
func Command(g *cli.Globals) *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:     "event-binding",
		Short:   "Keep WorkflowEventBindings, which start workflows from webhooks",
		Example: "  landfall event-binding apply on-push.yaml",
	}, &cobra.Command{
		Use: "apply FILE...", Short: "Store bindings, in place of any of the same names",
		Example: "  landfall event-binding apply on-push.yaml",
		Args:    usage.Files, RunE: g.Connected(applyBindings),
	}, newListCommand(g), &cobra.Command{
		Use: "delete NAME...", Short: "Delete bindings; workflows that have started go on",
		Example: "  landfall event-binding delete on-push",
		Args:    usage.Args("a binding's name", usage.Many), RunE: g.Connected(deleteBindings),
	})
}

func applyBindings(ctx context.Context, s cli.Session, paths []string) error {
	in := manifest.Load(s.Stdin, paths, true)
	in.Keep(spec.KindWorkflowEventBinding, "this command")
	for _, document := range in.Documents {
		binding := document.EventBinding
		in.Add(document.Locate(append(lint.EventBinding(binding), manifest.CheckNamespace(s.Globals, binding.Namespace)...)))
	}
	if err := in.Require(s.Console, spec.KindWorkflowEventBinding); err != nil {
		return err
	}
	return cli.Each(in.Documents, func(document *spec.Document) error {
		text, err := json.Marshal(document.EventBinding)
		if err != nil {
			return fmt.Errorf("encode %s: %w", document.File, err)
		}
		saved, err := s.Client.Events().SaveEventBinding(ctx,
			&landfallv1.SaveEventBindingRequest{Namespace: cmp.Or(document.EventBinding.Namespace, s.Namespace()), Manifest: string(text)})
		if err == nil {
			fmt.Fprintln(s.Stdout, render.Clean(saved.GetBinding().GetName()), "stored")
		}
		return err
	})
}

func newListCommand(g *cli.Globals) *cobra.Command {
	format := "name"
	cmd := &cobra.Command{
		Use: "list", Short: "List a namespace's bindings",
		Example: "  landfall event-binding list -o yaml",
		Args:    cobra.NoArgs,
		RunE:    g.Connected(func(ctx context.Context, s cli.Session, _ []string) error { return listBindings(ctx, s, format) }),
	}
	cli.AddOutputFlag(cmd, &format, "print the bindings in this format", "name", "json", "yaml")
	return cmd
}

func listBindings(ctx context.Context, s cli.Session, format string) error {
	for binding, err := range s.Client.EventBindings(ctx, s.Namespace()) {
		if err != nil {
			return err
		}
		if format == "yaml" { // Here the first document has a separator too.
			fmt.Fprintln(s.Stdout, "---")
		}
		if err := (&cli.Printer{Format: format}).Print(s.Stdout, binding.GetName(), json.RawMessage(binding.GetManifest()), nil); err != nil {
			return err
		}
	}
	return nil
}

func deleteBindings(ctx context.Context, s cli.Session, names []string) error {
	return s.ForEachName(names, "deleted", func(name string) error {
		_, err := s.Client.Events().DeleteEventBinding(ctx, &landfallv1.DeleteEventBindingRequest{Namespace: s.Namespace(), Name: name})
		return err
	})
}
