package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// cronSaveCommand is cron create or cron update.
type cronSaveCommand struct {
	overrideFlags
	cronPrinter

	update   bool
	schedule string
}

func newCronCreateCommand(g *globals) *cobra.Command {
	return (&cronSaveCommand{}).bind(g, &cobra.Command{
		Use: "create FILE...", Short: "Store cron workflows, which start at their next slots",
		Example: `  landfall cron create nightly.yaml
  landfall cron create nightly.yaml --name hourly --schedule @hourly -p region=eu`,
	})
}

func newCronUpdateCommand(g *globals) *cobra.Command {
	return (&cronSaveCommand{update: true}).bind(g, &cobra.Command{
		Use: "update FILE...", Short: "Replace cron workflows, keeping their runs and their ledgers",
		Long: `Replace cron workflows, keeping their runs and their ledgers.
One that is suspended stays so, unless the file says "suspend: false". A file whose
metadata.resourceVersion is out of date is refused.`,
		Example: "  landfall cron update nightly.yaml",
	})
}

func (c *cronSaveCommand) bind(g *globals, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.RunE = needs(`a file, or "-" for standard input`, many), g.connected(c.run)
	c.overrideFlags.addFlags(cmd)
	c.cronPrinter.addFlags(cmd)
	cmd.Flags().StringVar(&c.schedule, "schedule", "", "use this `SCHEDULE` in place of the file's")
	return cmd
}

func (c *cronSaveCommand) run(ctx context.Context, s session, paths []string) error {
	options, err := c.options(s.console)
	if err != nil {
		return err
	}
	documents, loading := s.load(paths, c.strict)
	documents, problems := ofKind(documents, spec.KindCronWorkflow, "this command")
	var saves []*submission
	for _, document := range documents {
		save := &submission{document: document, problems: document.Locate(c.prepare(s.globals, document.CronWorkflow, options))}
		saves, problems = append(saves, save), append(problems, save.problems...)
	}
	if err := s.report(inOrder(loading, problems)); err != nil {
		return err
	}
	if len(saves) == 0 {
		return refuse("the input has no CronWorkflow")
	}
	return each(saves, func(save *submission) error { return c.save(ctx, s, save) })
}

// prepare applies the flags: the names and labels are the cron workflow's, and the rest its workflow's.
func (c *cronSaveCommand) prepare(g *globals, cron *spec.CronWorkflow, options *landfallv1.SubmitOptions) spec.Problems {
	applied := overrides.Apply(spec.Workflow{ObjectMeta: cron.ObjectMeta, Spec: cron.Spec.WorkflowSpec}, options)
	cron.ObjectMeta, cron.Spec.WorkflowSpec = applied.ObjectMeta, applied.Spec
	if c.schedule != "" {
		cron.Spec.Schedules = []string{c.schedule}
	}
	problems := append(definition.CheckCron(cron, nil, lint.ClientSide), g.namespaceClash(cron.Namespace)...)
	cron.Namespace = cmp.Or(cron.Namespace, g.namespace())
	return problems
}

func (c *cronSaveCommand) save(ctx context.Context, s session, save *submission) error {
	cron := save.document.CronWorkflow
	manifest, err := save.document.VersionedJSON()
	if err != nil {
		return fmt.Errorf("encode %s: %w", save.document.File, err)
	}
	var response interface {
		GetCron() *landfallv1.Cron
		GetWarnings() []*landfallv1.Problem
	}
	if c.update {
		response, err = s.client.Crons.UpdateCron(ctx, &landfallv1.UpdateCronRequest{Namespace: cron.Namespace, Name: cron.Name, Manifest: string(manifest)})
	} else {
		response, err = s.client.CreateCron(ctx, &landfallv1.CreateCronRequest{Namespace: cron.Namespace, Manifest: string(manifest)})
	}
	if refused := s.report(save.news(append(client.Refusal(err), client.Problems(response.GetWarnings())...))); refused != nil {
		return refused
	}
	if err != nil {
		return fmt.Errorf("%s: %w", save.document.File, err)
	}
	return c.print(s.console, response.GetCron())
}
