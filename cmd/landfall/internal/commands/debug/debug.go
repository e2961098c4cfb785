// Package debug has `landfall debug`, which opens a shell on this machine in a step of any workflow.
package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/debugger"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
)

type debugCommand struct {
	debugger.Options

	workflow, step, container string
	files, artifacts          []string
}

// Command gives `landfall debug`.
func Command(g *cli.Globals) *cobra.Command {
	c := &debugCommand{}
	cmd := &cobra.Command{
		Use:   "debug WORKFLOW [STEP] [-- COMMAND...]",
		Short: "Open a shell in a step's image, with its inputs in place",
		Long: `Open a shell on this machine in a new container of a step, with the step's inputs, variables, user,
volumes and script. With no STEP, it is the step that failed. In the shell, "rerun" runs the step's command.

The workflow may be one of 'landfall run' or a server's. It is only read, and nothing runs in a cluster.
No server gives out a Secret: values come from --file, or from --context with your own credentials.
The exit code is that of the shell, or of COMMAND.`,
		Example: `  landfall debug @latest
  landfall debug nightly-x7k2p 'load(eu)' -f secrets.yaml
  landfall debug nightly-x7k2p transform -- rerun`,
		Args: c.readArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd, g) },
	}
	kept.AddFlag(cmd)
	flags := cmd.Flags()
	c.AddFlags(flags)
	flags.Lookup("context").Usage = "read the step's Secrets and ConfigMaps from this `CONTEXT` of your kubeconfig"
	flags.StringVarP(&c.container, "container", "c", "", "open the shell in the container with this `NAME` (default: the one that failed, else main)")
	flags.StringArrayVarP(&c.files, "file", "f", nil, "take Secrets and ConfigMaps from this file or directory `PATH`; may be repeated")
	flags.StringArrayVar(&c.artifacts, "artifact", nil, "put a file or directory in the place of an input artifact, as `NAME=PATH`; may be repeated")
	flags.StringVar(&c.ShellFrom, "shell-from", "", "for an image with no shell: bring one in from this `IMAGE`, such as busybox:musl")
	flags.StringVar(&c.ConfigFile, "config", "", "take \"images\" and \"mainContainer\" from this config `FILE`")
	return cmd
}

func (c *debugCommand) readArgs(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, c.Command = args[:dash], args[dash:]; len(c.Command) == 0 {
			return errors.New(`give a command after "--"`)
		}
	}
	if len(args) > 2 {
		return fmt.Errorf(`unexpected argument %q: put "--" before a command`, args[2])
	}
	if err := usage.Args(selector.WorkflowArg, 2)(cmd, args); err != nil {
		return err
	}
	if c.workflow = args[0]; len(args) == 2 {
		c.step = args[1]
	}
	c.Artifacts = map[string]string{}
	for _, pair := range c.artifacts {
		name, path, _ := strings.Cut(pair, "=")
		if name == "" || path == "" {
			return fmt.Errorf("--artifact takes NAME=PATH, not %q", pair)
		}
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("--artifact %s: %w", name, err)
		}
		c.Artifacts[name] = path
	}
	return nil
}

func (c *debugCommand) run(cmd *cobra.Command, g *cli.Globals) error {
	con := g.Console(cmd)
	slog.SetDefault(slog.New(render.NewLogHandler(con.Notices)))
	secrets, configMaps, problems := manifest.ReadObjects(con.Stdin, c.files)
	if err := manifest.Report(con, problems); err != nil {
		return err
	}
	return kept.With(cmd, g, c.workflow, func(ctx context.Context, s cli.Session, name string) error {
		run, err := s.Client.Get(ctx, s.Namespace(), name)
		if err != nil {
			return err
		}
		if own := kept.Find("", run.Workflow.GetUid()); own != nil && s.Local {
			c.repeat(con, own.Origin, cmd.Flags().Changed("runtime"))
		}
		c.Secrets, c.ConfigMaps = append(c.Secrets, secrets...), append(c.ConfigMaps, configMaps...)
		return c.open(ctx, con, s.Client, run)
	})
}

// repeat gives a kept run's step what the run was given, as far as that is still there. Its --context was for
// resource steps, so Secrets are never read with it.
func (c *debugCommand) repeat(con cli.Console, origin kept.Origin, runtimeGiven bool) {
	c.RanHere, c.Allow = true, slices.Concat(origin.Runtime.Allow, c.Allow)
	// For containers it stays auto, which does without an engine if that has gone.
	if was := origin.Runtime.Runtime; !runtimeGiven && c.Runtime == server.AutoRuntime && was != server.DockerRuntime {
		c.Runtime = cmp.Or(was, c.Runtime)
	}
	note := func(text string) { fmt.Fprintln(con.Stderr, render.Clean(text)) }
	for _, name := range origin.Runtime.Env {
		if _, set := os.LookupEnv(name); set {
			c.Env = append(c.Env, name)
		} else {
			note(fmt.Sprintf("The run had --env %s, which is not set here.", name))
		}
	}
	if _, err := os.Stat(origin.ConfigFile); err == nil {
		c.ConfigFile = cmp.Or(c.ConfigFile, origin.ConfigFile)
	} else if origin.ConfigFile != "" {
		note(fmt.Sprintf("The run's config is left out: %v.", err))
	}
	// The workflow's own file may well be half edited by now.
	c.Secrets, c.ConfigMaps, _ = manifest.ReadObjects(nil, origin.Paths)
}

func (c *debugCommand) open(ctx context.Context, con cli.Console, source *client.Client, run *client.Run) error {
	choice, err := debugger.Choose(run, c.step)
	if err != nil {
		return usage.Wrap(err)
	}
	choice.Container = cmp.Or(c.container, choice.Container)
	code, err := debugger.Open(ctx, debugger.NewConsole(con), source, run, choice, c.Options)
	if err == nil && code != 0 {
		return cli.ExitCode(code)
	}
	return err
}
