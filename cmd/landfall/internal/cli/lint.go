package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type lintCommand struct {
	parameterFlags

	kinds  []string
	format string
	strict bool
}

var lintKinds = []string{"all", "workflows", "workflowtemplates", "clusterworkflowtemplates", "cronworkflows", "workfloweventbindings"}

func newLintCommand(g *globals) *cobra.Command {
	c := &lintCommand{}
	cmd := c.command(g)
	cmd.Example = `  landfall lint hello.yaml
  landfall lint report.yaml -p day=monday
  landfall lint workflows/ --kinds workflows -o simple`
	cmd.Flags().StringSliceVar(&c.kinds, "kinds", lintKinds[:1], "the `KINDS` to check, out of "+strings.Join(lintKinds, ", "))
	return cmd
}

func (c *lintCommand) command(g *globals) *cobra.Command {
	c.format = "pretty"
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Report every fault in manifests, with no server",
		Long: `Check files ("-" is standard input), and the .yaml, .yml and .json files under folders.
Calls of stored templates are checked against those among the files.
A workflow's parameter may be left without a value; -p checks it with one.`,
		Args: needs(`a file, a folder, or "-" for standard input`, many),
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(g.console(cmd), paths) },
	}
	addOutputFlag(cmd, &c.format, "simple prints only the problems, with no colour", "pretty", "simple")
	c.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.strict, "strict", true, "count an unknown field as a fault, not a warning")
	flags.Bool("offline", true, "changes nothing: lint never calls a server")
	return cmd
}

func (c *lintCommand) run(con console, paths []string) error {
	for _, kind := range c.kinds {
		if !slices.Contains(lintKinds, kind) {
			return refuse("--kinds %q: want some of %s", kind, strings.Join(lintKinds, ", "))
		}
	}
	parameters, err := c.readParameters(con)
	if err != nil {
		return err
	}
	files, problems := manifestsUnder(paths)
	documents, loading := con.load(files, c.strict)
	problems = inOrder(loading, append(problems, c.review(documents, &landfallv1.SubmitOptions{Parameters: parameters})...))
	documents = slices.DeleteFunc(documents, c.passesOver)

	con.noColor = con.noColor || c.format == "simple"
	fmt.Fprint(con.stdout, render.Problems(problems, con.style(con.stdout)))
	switch {
	case problems.Refuse():
		return refuseProblems(problems)
	case len(documents) == 0:
		return refuse("the input has nothing to check")
	case c.format == "pretty":
		fmt.Fprintln(con.stdout, "No faults found.")
	}
	return nil
}

func (c *lintCommand) passesOver(document *spec.Document) bool {
	plural := strings.ToLower(document.Kind) + "s"
	return !slices.Contains(lintKinds, plural) || !slices.Contains(c.kinds, "all") && !slices.Contains(c.kinds, plural)
}

// review finds the faults of meaning in the documents of the kinds that were asked for.
func (c *lintCommand) review(documents []*spec.Document, options *landfallv1.SubmitOptions) spec.Problems {
	stored := storedAmong(documents)
	var found faultList
	for _, document := range documents {
		if isStored(document) {
			found.addStored(document.Workflow, reviewOne(document, stored, options), !c.passesOver(document))
		}
	}
	for _, document := range documents {
		if !isStored(document) && !c.passesOver(document) {
			found.addCaller(reviewOne(document, stored, options))
		}
	}
	return found.problems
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
	if !isStored(document) { // Its callers may be the ones that use them.
		given = overrides.ParameterNames(options)
	}
	return document.Locate(definition.Review(overrides.Apply(*document.Workflow, options), stored, given))
}

// manifestsUnder puts the manifests of each folder in its place.
func manifestsUnder(paths []string) (files []string, problems spec.Problems) {
	for _, root := range paths {
		if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
			files = append(files, root)
			continue
		}
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
				files = append(files, filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			problems = append(problems, spec.Problem{File: root, Message: err.Error()})
		}
	}
	return files, problems
}
