// Package migrate has the commands for moving from Argo.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/migration"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Commands gives `landfall import` and `landfall convert`.
func Commands(g *cli.Globals) []*cobra.Command {
	return []*cobra.Command{newImportCommand(g), newConvertCommand(g)}
}

type importCommand struct {
	importer            migration.Importer
	kubeconfig, context string
	selector            string
	allNamespaces       bool
	clusterTemplates    bool
}

func newImportCommand(g *cli.Globals) *cobra.Command {
	c := &importCommand{}
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Copy templates and cron workflows from a cluster that runs Argo",
		Long: `Copy the templates and cron workflows of a namespace from Kubernetes into Landfall, and report what differs.

Cron workflows arrive suspended, so that nothing fires twice. The cluster is only read. It may be
repeated, and exits with 1 if anything was refused, or differs from the copy that Landfall has.`,
		Example: `  landfall import -n data --dry-run
  landfall import -n data
  landfall import -A --update`,
		Args: cobra.NoArgs,
		RunE: g.Connected(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "the cluster's `FILE` (default $KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&c.context, "context", "", "the kubeconfig's context `NAME` (default its current one)")
	flags.StringVarP(&c.selector, "selector", "l", "", "only objects whose labels match this `SELECTOR`")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "copy from every namespace")
	flags.BoolVar(&c.clusterTemplates, "cluster-templates", true, "copy the ClusterWorkflowTemplates too")
	flags.BoolVar(&c.importer.Update, "update", false, "replace Landfall's copies that differ")
	flags.BoolVar(&c.importer.DryRun, "dry-run", false, "report, but store nothing")
	return cmd
}

func (c *importCommand) run(ctx context.Context, s cli.Session, _ []string) error {
	objects, err := c.read(ctx, s.Namespace())
	if err != nil {
		return err
	}
	c.importer.Objects = objectclient.Client{API: s.Client}
	results, err := c.importer.ImportAll(ctx, objects)
	counts := map[migration.Outcome]int{}
	for _, result := range results {
		counts[result.Outcome]++
		printResult(s.Console, result)
	}
	if err != nil {
		return err
	}
	return c.summarize(s.Console, counts)
}

// read gets all objects before any is stored.
func (c *importCommand) read(ctx context.Context, namespace string) (all []unstructured.Unstructured, _ error) {
	if _, err := labels.Parse(c.selector); err != nil {
		return nil, usage.Errorf("--selector: %w", err)
	}
	cluster, err := crd.Connect(c.kubeconfig, c.context)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	for _, kind := range objectclient.Kinds {
		within, clusterWide := namespace, kind == spec.KindClusterWorkflowTemplate
		if clusterWide && !c.clusterTemplates {
			continue
		} else if clusterWide || c.allNamespaces {
			within = ""
		}
		objects, err := migration.List(ctx, cluster, kind, within, c.selector)
		switch {
		case clusterWide && (apierrors.IsForbidden(err) || apierrors.IsNotFound(err)):
			return nil, fmt.Errorf("%w\nCheck that the cluster is Argo's, or go without them: --cluster-templates=false", err)
		case err != nil:
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

func printResult(c cli.Console, result migration.Result) {
	heading := fmt.Sprintf("%s: %s", result.Key, result.Outcome)
	if result.Outcome == migration.Created && result.Key.Kind == spec.KindCronWorkflow {
		heading += ", suspended"
	}
	if len(result.Differences) > 0 && result.Outcome != migration.Refused {
		heading += " in " + strings.Join(result.Differences, ", ")
	}
	fmt.Fprintln(c.Stdout, render.Clean(heading))
	for line := range strings.Lines(render.Problems(result.Problems, c.Style(c.Stdout))) {
		fmt.Fprint(c.Stdout, "  ", line)
	}
}

func (c *importCommand) summarize(out cli.Console, counts map[migration.Outcome]int) (err error) {
	if len(counts) == 0 {
		fmt.Fprintln(out.Stderr, "The cluster has no such templates or cron workflows. See --namespace and --all-namespaces.")
	} else if c.importer.DryRun {
		fmt.Fprintln(out.Stderr, "This was a dry run: nothing was stored.")
	}
	if refused := counts[migration.Refused]; refused > 0 {
		err = fmt.Errorf("%d refused", refused)
	}
	if differing := counts[migration.Differs]; differing > 0 {
		err = errors.Join(err, fmt.Errorf("%d left as Landfall had them; --update replaces them", differing))
	}
	return err
}
