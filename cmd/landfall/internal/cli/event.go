package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func newEventCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "event-binding",
		Short:   "Keep WorkflowEventBindings, which start workflows from webhooks",
		Example: "  landfall event-binding apply on-push.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "apply FILE...", Short: "Store bindings, in place of any of the same names",
		Example: "  landfall event-binding apply on-push.yaml",
		Args:    needs(`a file, or "-" for standard input`, many), RunE: g.connected(applyBindings),
	}, newBindingListCommand(g), &cobra.Command{
		Use: "delete NAME...", Short: "Delete bindings; workflows that have started go on",
		Example: "  landfall event-binding delete on-push",
		Args:    needs("a binding's name", many), RunE: g.connected(deleteBindings),
	})
	return cmd
}

func applyBindings(ctx context.Context, s session, paths []string) error {
	documents, loading := s.load(paths, true)
	documents, problems := ofKind(documents, spec.KindWorkflowEventBinding, "this command")
	for _, document := range documents {
		binding := document.EventBinding
		problems = append(problems, document.Locate(append(lint.EventBinding(binding), s.namespaceClash(binding.Namespace)...))...)
	}
	if err := s.report(inOrder(loading, problems)); err != nil {
		return err
	}
	if len(documents) == 0 {
		return refuse("the input has no %s", spec.KindWorkflowEventBinding)
	}
	return each(documents, func(document *spec.Document) error {
		manifest, err := json.Marshal(document.EventBinding)
		if err != nil {
			return fmt.Errorf("encode %s: %w", document.File, err)
		}
		saved, err := s.client.Events().SaveEventBinding(ctx,
			&landfallv1.SaveEventBindingRequest{Namespace: cmp.Or(document.EventBinding.Namespace, s.namespace()), Manifest: string(manifest)})
		if err == nil {
			fmt.Fprintln(s.stdout, render.Clean(saved.GetBinding().GetName()), "stored")
		}
		return err
	})
}

func newBindingListCommand(g *globals) *cobra.Command {
	format := "name"
	cmd := &cobra.Command{
		Use: "list", Short: "List a namespace's bindings",
		Example: "  landfall event-binding list -o yaml",
		Args:    cobra.NoArgs,
		RunE:    g.connected(func(ctx context.Context, s session, _ []string) error { return listBindings(ctx, s, format) }),
	}
	addOutputFlag(cmd, &format, "print the bindings in this format", "name", "json", "yaml")
	return cmd
}

func listBindings(ctx context.Context, s session, format string) error {
	for binding, err := range s.client.EventBindings(ctx, s.namespace()) {
		switch manifest := json.RawMessage(binding.GetManifest()); {
		case err != nil:
		case format == "json":
			err = render.JSON(s.stdout, manifest)
		case format == "yaml":
			fmt.Fprintln(s.stdout, "---")
			err = render.YAML(s.stdout, manifest)
		default:
			fmt.Fprintln(s.stdout, render.Clean(binding.GetName()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func deleteBindings(ctx context.Context, s session, names []string) error {
	return each(names, func(name string) error {
		_, err := s.client.Events().DeleteEventBinding(ctx, &landfallv1.DeleteEventBindingRequest{Namespace: s.namespace(), Name: name})
		if err == nil {
			fmt.Fprintln(s.stdout, name, "deleted")
		}
		return err
	})
}
