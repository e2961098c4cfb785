// Package apply has `landfall apply`, which makes a server's objects match some files.
package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
)

type applyCommand struct {
	files  []string
	dryRun string
	strict bool
}

// Command gives `landfall apply`.
func Command(g *cli.Globals) *cobra.Command {
	c := &applyCommand{dryRun: "none"}
	cmd := &cobra.Command{
		Use:   "apply PATH...",
		Short: "Create or update templates, cron workflows, event bindings, Secrets and ConfigMaps",
		Long: `Store the objects in files ("-" is standard input) and under directories on the server, each in place of
any of the same name. All of them are checked before any is stored.
Secrets and ConfigMaps are for a server with no cluster. A Workflow, or any other kind, is skipped with a warning.`,
		Example: `  landfall apply pipelines/
  landfall apply nightly.yaml secrets.yaml --dry-run
  sops -d secrets.yaml | landfall apply -f -`,
		Args: func(cmd *cobra.Command, paths []string) error { return usage.Paths(cmd, slices.Concat(c.files, paths)) },
		RunE: g.Connected(c.run),
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "another way to give a `PATH`, as with kubectl")
	flags.BoolP("recursive", "R", true, "changes nothing: a directory's subdirectories are always read")
	flags.VarPF(cli.Choice{Value: &c.dryRun, Allowed: []string{"server", "client", "none"}}, "dry-run", "",
		"only say what would happen; client means the same as server").NoOptDefVal = "server"
	flags.BoolVar(&c.strict, "strict", true, "refuse unknown fields")
	return cmd
}

func (c *applyCommand) run(ctx context.Context, s cli.Session, paths []string) error {
	in, _ := manifest.LoadTree(s.Stdin, slices.Concat(c.files, paths), c.strict)
	b := newBatch(s, in)
	var err error
	if !in.Problems().Refuse() {
		err = b.check(ctx)
	}
	if err = errors.Join(manifest.Report(s.Console, in.Problems()), err); err != nil {
		return fmt.Errorf("%w\nNothing was changed.", err) //nolint:staticcheck // It ends the command's output.
	}
	if len(b.objects) == 0 {
		return usage.Errorf("the input has nothing to apply")
	}
	return c.save(ctx, s, b.objects)
}

// save stops at a failure, since the objects that follow may need the one that failed.
func (c *applyCommand) save(ctx context.Context, s cli.Session, objects []*object) error {
	for _, o := range objects {
		if c.dryRun != "none" {
			fmt.Fprintln(s.Stdout, o, o.outcome, "(dry run)")
			continue
		}
		if o.outcome != unchanged {
			if err := o.save(ctx, s.Client); err != nil {
				return fmt.Errorf("%s: %w\nThe objects that are not listed above have yet to be applied.", o, err) //nolint:staticcheck // As above.
			}
		}
		fmt.Fprintln(s.Stdout, o, o.outcome)
	}
	return nil
}

// check asks the server what it would do with each object, and adds the problems that it finds to the input's.
func (b *batch) check(ctx context.Context) error {
	for _, o := range b.objects {
		pending, err := b.pendingTemplates(ctx, o)
		if err != nil {
			return err
		}
		warnings, err := o.check(ctx, b.api, pending)
		problems := append(client.Refusal(err), warnings...)
		if o.isTemplate() {
			problems = manifest.WithoutWarningsAbout(b.templates, problems)
		}
		b.in.Add(o.NewProblems(problems))
		if err != nil && !problems.Refuse() {
			return fmt.Errorf("%s: %w", o, err)
		}
	}
	return nil
}
