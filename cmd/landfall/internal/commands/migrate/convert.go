package migrate

import (
	"encoding/json"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func newConvertCommand(g *cli.Globals) *cobra.Command {
	printer := &cli.Printer{Format: "yaml"}
	cmd := &cobra.Command{
		Use:   "convert PATH...",
		Short: "Print manifests with the fields that Argo has removed put in today's form",
		Long: `Print manifests with schedule, mutex, semaphore and ttlSecondsAfterFinished put in today's form.
Comments and anchors are not kept.`,
		Example: "  landfall convert old.yaml > new.yaml",
		Args:    usage.Paths,
		RunE:    func(cmd *cobra.Command, paths []string) error { return convert(g.Console(cmd), paths, printer) },
	}
	cli.AddOutputFlag(cmd, &printer.Format, "print the manifests in this format", "yaml", "json")
	return cmd
}

func convert(c cli.Console, paths []string, printer *cli.Printer) error {
	files, problems := manifest.Expand(paths)
	in := manifest.Load(c.Stdin, files, true)
	problems = append(problems, in.Loading...)
	for _, document := range in.Documents {
		if objectOf(document) == nil {
			problems = append(problems, manifest.ProblemAt(document, spec.Problem{Field: "kind", Message: "cannot be converted", Fix: "keep it in another file"})...)
		}
	}
	if problems.Refuse() {
		return manifest.Report(c, problems)
	}
	for _, document := range in.Documents {
		text, err := json.Marshal(objectOf(document))
		if err != nil {
			return err
		}
		if err := printer.Print(c.Stdout, "", json.RawMessage(text), nil); err != nil {
			return err
		}
	}
	return nil
}

// objectOf is nil for a kind that the loader does not read.
func objectOf(document *spec.Document) metav1.Object {
	switch {
	case document.Workflow != nil:
		return document.Workflow
	case document.CronWorkflow != nil:
		return document.CronWorkflow
	case document.EventBinding != nil:
		return document.EventBinding
	case document.ConfigMap != nil:
		return document.ConfigMap
	case document.Secret != nil:
		return document.Secret
	}
	return nil
}
