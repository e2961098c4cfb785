package cron

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// saveCommand is cron create or cron update.
type saveCommand struct {
	manifest.OverrideFlags
	printer

	update   bool
	schedule string
}

func newCreateCommand(g *cli.Globals) *cobra.Command {
	return (&saveCommand{}).bind(g, &cobra.Command{
		Use: "create FILE...", Short: "Store cron workflows, which start at their next slots",
		Example: `  landfall cron create nightly.yaml
  landfall cron create nightly.yaml --name hourly --schedule @hourly -p region=eu`,
	})
}

func newUpdateCommand(g *cli.Globals) *cobra.Command {
	return (&saveCommand{update: true}).bind(g, &cobra.Command{
		Use: "update FILE...", Short: "Replace cron workflows, keeping their runs and their ledgers",
		Long: `Replace cron workflows, keeping their runs and their ledgers.
One that is suspended stays so, unless the file says "suspend: false". A file whose
metadata.resourceVersion is out of date is refused.`,
		Example: "  landfall cron update nightly.yaml",
	})
}

func (c *saveCommand) bind(g *cli.Globals, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.RunE = usage.Files, g.Connected(c.run)
	c.AddFlags(cmd)
	c.addOutputFlag(cmd)
	cmd.Flags().StringVar(&c.schedule, "schedule", "", "use this `SCHEDULE` in place of the file's")
	return cmd
}

func (c *saveCommand) run(ctx context.Context, s cli.Session, paths []string) error {
	options, err := c.Options(s.Console)
	if err != nil {
		return err
	}
	in := manifest.Load(s.Stdin, paths, c.Strict)
	in.Keep(spec.KindCronWorkflow, "this command")
	saves := make([]*manifest.Submission, len(in.Documents))
	for i, document := range in.Documents {
		saves[i] = &manifest.Submission{Document: document, Problems: document.Locate(c.prepare(s.Globals, document.CronWorkflow, options))}
		in.Add(saves[i].Problems)
	}
	if err := in.Require(s.Console, spec.KindCronWorkflow); err != nil {
		return err
	}
	return cli.Each(saves, func(save *manifest.Submission) error { return c.save(ctx, s, save) })
}

// prepare applies the flags: the names and labels are the cron workflow's, and the rest its workflow's.
func (c *saveCommand) prepare(g *cli.Globals, cron *spec.CronWorkflow, options *landfallv1.SubmitOptions) spec.Problems {
	applied := overrides.Apply(spec.Workflow{ObjectMeta: cron.ObjectMeta, Spec: cron.Spec.WorkflowSpec}, options)
	cron.ObjectMeta, cron.Spec.WorkflowSpec = applied.ObjectMeta, applied.Spec
	if c.schedule != "" {
		cron.Spec.Schedules = []string{c.schedule}
	}
	problems := append(definition.CheckCron(cron, nil, lint.ClientSide), manifest.CheckNamespace(g, cron.Namespace)...)
	cron.Namespace = cmp.Or(cron.Namespace, g.Namespace())
	return problems
}

func (c *saveCommand) save(ctx context.Context, s cli.Session, save *manifest.Submission) error {
	cron := save.Document.CronWorkflow
	text, err := save.Document.VersionedJSON()
	if err != nil {
		return fmt.Errorf("encode %s: %w", save.Document.File, err)
	}
	var response interface {
		GetCron() *landfallv1.Cron
		GetWarnings() []*landfallv1.Problem
	}
	if c.update {
		response, err = s.Client.Crons.UpdateCron(ctx, &landfallv1.UpdateCronRequest{Namespace: cron.Namespace, Name: cron.Name, Manifest: string(text)})
	} else {
		response, err = s.Client.CreateCron(ctx, &landfallv1.CreateCronRequest{Namespace: cron.Namespace, Manifest: string(text)})
	}
	if err := save.ReportReply(s.Console, append(client.Refusal(err), client.Problems(response.GetWarnings())...), err); err != nil {
		return err
	}
	return c.print(s.Console, response.GetCron())
}
