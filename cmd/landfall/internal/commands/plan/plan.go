// Package plan has `landfall plan`, which shows what a workflow would run: as a tree, as manifests of pods, as a graph or as JSON.
package plan

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/config"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/plan"
	"github.com/landfall-workflows/landfall/services/orchestrator/simulation"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

type planCommand struct {
	manifest.OverrideFlags

	format, configFile string
	artifacts          []string
}

// Command gives `landfall plan`.
func Command(g *cli.Globals) *cobra.Command {
	c := &planCommand{}
	cmd := &cobra.Command{
		Use:   "plan PATH...",
		Short: "Show what a workflow would run, and start nothing",
		Long: `Show the steps of the workflow that "landfall run" would take from the same files and flags, with
loops expanded, conditions decided and values in place. What is known at run time is shown between « and ».

The exit code is 1 if a step would end in Error, and 2 if the workflow would be refused.`,
		Example: `  landfall plan report.yaml -p day=monday
  landfall plan report.yaml -o yaml | kubectl apply --dry-run=server -f -
  landfall plan report.yaml -o mermaid > report.mmd`,
		Args: usage.Paths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			g.Local = true
			return c.run(cmd.Context(), g.Console(cmd), paths)
		},
	}
	c.AddFlags(cmd)
	cli.AddOutputFlag(cmd, &c.format, "print each pod's manifest (yaml), the graph (mermaid) or the whole plan (json)", "yaml", "mermaid", "json")
	cmd.Flags().StringVar(&c.configFile, "config", "", "take the server's settings from this `FILE`")
	cmd.Flags().StringArrayVar(&c.artifacts, "artifact", nil, "give a file or directory as an input artifact, as `NAME=PATH`; may be repeated")
	return cmd
}

func (c *planCommand) run(ctx context.Context, con cli.Console, paths []string) error {
	options, err := c.Options(con)
	if err != nil {
		return err
	}
	bundle, err := manifest.LoadBundle(con, paths, manifest.BundleOptions{
		Command: "plan", Submit: options, Artifacts: c.artifacts, Lenient: !c.Strict, HasDefaults: c.configFile != "",
	})
	if err != nil {
		return err
	}
	slog.SetDefault(slog.New(render.NewLogHandler(con.Notices)))
	settings, err := config.Load(c.configFile)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(con.Stdout)
	pods := &pods{config: settings.PodManagerConfig, namespace: bundle.Workflow.Workflow.Namespace, given: givenIn(bundle)}
	if c.format == "yaml" {
		pods.manifests = &manifests{out: out, written: map[*plan.Step]bool{}}
	}
	made, problems, err := plan.Make(ctx, plan.Options{
		Run: runOptions(bundle, settings, pods.given),
		Pod: func(step *plan.Step, launch *podmanagerv1.Launch) error { return pods.describe(ctx, step, launch) },
	})
	if err := cmp.Or(bundle.Workflow.ReportReply(con, problems, nil), err); err != nil {
		return err
	}
	if err := cmp.Or(c.print(out, con.Style(con.Stdout), made, pods.manifests), out.Flush()); err != nil {
		return err
	}
	return report(con, bundle, made.Problems)
}

func runOptions(bundle *manifest.Bundle, settings config.File, given given) simulation.Options {
	options := simulation.Options{Workflow: bundle.Workflow.Workflow, Config: settings.OrchestratorConfig, Start: time.Now()}
	for _, template := range bundle.Templates {
		if namespace := template.Workflow.Namespace; namespace == "" || namespace == options.Workflow.Namespace {
			options.Templates = append(options.Templates, template.Workflow)
		}
	}
	answer := podmanager.ConfigMapAnswers(bundle.ConfigMaps)
	options.ConfigMaps = func(namespace string, key *podmanagerv1.ConfigMapKey) *podmanagerv1.Answer {
		if _, known := given[source{"ConfigMap", key.GetName()}]; !known {
			return nil
		}
		return answer(namespace, key)
	}
	return options
}

// print leaves errors of writing to the buffer's Flush.
func (c *planCommand) print(out io.Writer, style render.Style, made *plan.Plan, manifests *manifests) error {
	switch c.format {
	case "json":
		return render.JSON(out, made)
	case "yaml":
		return manifests.finish(made)
	case "mermaid":
		writeGraph(out, made)
	default:
		(&tree{out: out, style: style}).write(made)
	}
	return nil
}

// roots are the entrypoint and the workflow's hooks.
func roots(made *plan.Plan) []*plan.Step {
	if made.Entrypoint == nil {
		return made.Hooks
	}
	return append([]*plan.Step{made.Entrypoint}, made.Hooks...)
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
