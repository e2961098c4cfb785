// Package lint has `landfall lint`, which the cron and template commands also offer for their own kinds.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type lintCommand struct {
	manifest.ParameterFlags

	kinds                    []string
	format                   string
	strict, warningsAsErrors bool
}

var lintKinds = []string{"all", "workflows", "workflowtemplates", "clusterworkflowtemplates", "cronworkflows", "workfloweventbindings"}

// Command gives `landfall lint`.
func Command(g *cli.Globals) *cobra.Command {
	c := &lintCommand{}
	cmd := c.command(g)
	cmd.Example = `  landfall lint hello.yaml
  landfall lint report.yaml -p day=monday
  landfall lint workflows/ --kinds workflows -o simple
  landfall lint workflows/ --warnings-as-errors -o json`
	cmd.Flags().StringSliceVar(&c.kinds, "kinds", lintKinds[:1], "the `KINDS` to check, out of "+strings.Join(lintKinds, ", "))
	return cmd
}

// ForKind gives a lint command that checks one kind, and has no --kinds.
func ForKind(g *cli.Globals, kind string) *cobra.Command {
	return (&lintCommand{kinds: []string{plural(kind)}}).command(g)
}

func plural(kind string) string { return strings.ToLower(kind) + "s" }

func (c *lintCommand) command(g *cli.Globals) *cobra.Command {
	c.format = "pretty"
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Report every problem in manifests, with no server",
		Long: `Check files ("-" is standard input), and the .yaml, .yml and .json files under directories.
Calls of stored templates are checked against those among the files.
A workflow's parameter may be left without a value; -p checks it with one.`,
		Args: usage.Paths,
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(g.Console(cmd), paths) },
	}
	cli.AddOutputFlag(cmd, &c.format, "simple prints only the problems, with no colour; json is for programs", "pretty", "simple", "json")
	c.AddFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.strict, "strict", true, "count an unknown field as an error, not a warning")
	flags.BoolVar(&c.warningsAsErrors, "warnings-as-errors", false, "exit with 2 for a warning too")
	flags.Bool("offline", true, "changes nothing: lint never calls a server")
	return cmd
}

func (c *lintCommand) run(con cli.Console, paths []string) error {
	for _, kind := range c.kinds {
		if !slices.Contains(lintKinds, kind) {
			return usage.Errorf("--kinds %q: want some of %s", kind, strings.Join(lintKinds, ", "))
		}
	}
	parameters, inParameters, err := c.Read(con.Stdin)
	if err != nil {
		return err
	}
	files, unreadable := manifest.ExpandManifests(paths)
	in := manifest.Load(con.Stdin, files, c.strict)
	in.Add(append(unreadable, inParameters...))
	in.Add(c.review(in.Documents, &landfallv1.SubmitOptions{Parameters: parameters}))
	problems := in.Problems()

	failure := manifest.Err(problems)
	if failure == nil && !slices.ContainsFunc(in.Documents, c.checks) {
		if failure = usage.Errorf("the input has nothing to check"); c.format == "json" {
			problems = append(problems, spec.Problem{Message: failure.Error()})
		}
	} else if failure == nil && c.warningsAsErrors && len(problems) > 0 {
		failure = usage.Errorf("the input has warnings, and --warnings-as-errors is set")
	}
	if c.format == "json" {
		return cmp.Or(printJSON(con.Stdout, problems), failure)
	}
	con.NoColor = con.NoColor || c.format == "simple"
	fmt.Fprint(con.Stdout, render.Problems(problems, con.Style(con.Stdout)))
	if failure == nil && c.format == "pretty" {
		fmt.Fprintln(con.Stdout, "No problems found.")
	}
	return failure
}

func (c *lintCommand) checks(document *spec.Document) bool {
	kind := plural(document.Kind)
	return slices.Contains(lintKinds, kind) && (slices.Contains(c.kinds, "all") || slices.Contains(c.kinds, kind))
}

// review checks the documents of the kinds that were asked for.
func (c *lintCommand) review(documents []*spec.Document, options *landfallv1.SubmitOptions) spec.Problems {
	stored := manifest.Templates(documents)
	var found manifest.ProblemList
	for _, document := range documents {
		if manifest.IsTemplate(document) {
			found.AddTemplate(document.Workflow, reviewOne(document, stored, options), c.checks(document))
		}
	}
	for _, document := range documents {
		if !manifest.IsTemplate(document) && c.checks(document) {
			found.AddCaller(reviewOne(document, stored, options))
		}
	}
	return found.Problems
}

func reviewOne(document *spec.Document, stored []*spec.Workflow, options *landfallv1.SubmitOptions) spec.Problems {
	if document.EventBinding != nil {
		return document.Locate(lint.EventBinding(document.EventBinding))
	}
	if document.CronWorkflow != nil {
		cron := *document.CronWorkflow
		cron.Spec.WorkflowSpec = overrides.Apply(spec.Workflow{Spec: cron.Spec.WorkflowSpec}, options).Spec
		return document.Locate(definition.ReviewCron(&cron, stored))
	}
	var given []string
	if !manifest.IsTemplate(document) { // Its callers may be the ones that use them.
		given = overrides.ParameterNames(options)
	}
	return document.Locate(definition.Review(overrides.Apply(*document.Workflow, options), stored, given))
}
