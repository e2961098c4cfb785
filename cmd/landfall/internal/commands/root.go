// Package commands assembles the landfall program out of the packages below it, each of which has
// one group of commands:
//
//	run           run
//	debug         debug
//	workflow      submit, get, list, logs, watch, wait, why, cp, suspend, resume, node,
//	              stop, terminate, retry, resubmit, delete, archive
//	lint          lint
//	plan          plan
//	test          test
//	schema        schema
//	apply         apply
//	object        secret, configmap
//	cron          cron
//	template      template, cluster-template
//	eventbinding  event-binding
//	semaphore     sync
//	migrate       import, convert
//	auth          auth, whoami
//	admin         server, doctor, backup, restore, version
//
// To add a command, write its constructor in the package of its group, and list it in that package's
// Command or Commands and in help.go. Build it from the packages cli, usage, manifest, selector, follow and render, and
// test it with a script in cmd/landfall/testdata.
package commands

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/admin"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/apply"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/auth"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/cron"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/debug"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/eventbinding"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/lint"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/migrate"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/object"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/plan"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/run"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/schema"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/semaphore"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/template"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/test"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/commands/workflow"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/complete"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
)

const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
	// exitTimedOut is that of the program timeout.
	exitTimedOut = 124
)

// Main runs the command in args, which lacks the program's name, and returns the exit code.
func Main(args []string) int {
	g := &cli.Globals{}
	root := newRootCommand(g)
	root.SetArgs(args)
	// Whatever fails before a command starts is a usage error.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return exitSuccess
	}
	if code, ok := errors.AsType[cli.ExitCode](err); ok {
		return int(code)
	}
	if !started {
		err = usage.Errorf("%w\nSee '%s --help'.", err, cmd.CommandPath())
	}
	fmt.Fprintln(os.Stderr, render.CleanLines(g.Explain(err)))
	if usage.Is(err) {
		return exitUsage
	}
	if errors.Is(err, cli.ErrTimedOut) {
		return exitTimedOut
	}
	return exitFailure
}

func newRootCommand(g *cli.Globals) *cobra.Command {
	root := &cobra.Command{
		Use:   "landfall",
		Short: "Run Argo workflows on this machine or on Kubernetes",
		Example: `  landfall run hello.yaml             # here and now, with no server
  landfall server                     # or start a server,
  landfall submit hello.yaml --log    # and submit to it`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	g.AddFlags(root.PersistentFlags())
	addInGroups(root, slices.Concat(
		[]*cobra.Command{run.Command(g), plan.Command(g), test.Command(g), debug.Command(g), lint.Command(g), schema.Command()},
		[]*cobra.Command{apply.Command(g), cron.Command(g), eventbinding.Command(g), semaphore.Command(g)},
		workflow.Commands(g), object.Commands(g), template.Commands(g), migrate.Commands(g), auth.Commands(g), admin.Commands(g),
	))
	complete.Add(g, root)
	return root
}
