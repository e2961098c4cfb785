// Package run has `landfall run`, which starts all the services in this process for the length of one workflow.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/debugger"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/follow"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type runCommand struct {
	manifest.OverrideFlags

	printer   cli.Printer
	local     server.LocalOptions
	artifacts []string
	outputDir string
	keeping   *keeping
	debug     bool
	shell     *debugger.FirstFailure
}

// Command gives `landfall run`.
func Command(g *cli.Globals) *cobra.Command {
	c := &runCommand{}
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run a workflow on this machine, with no server",
		Long: `Run the one Workflow in the files and directories ("-" is standard input), or else the one
CronWorkflow or WorkflowTemplate. Secrets, ConfigMaps and stored templates among them serve the
steps that refer to them.

The run is kept in your cache directory, where get, logs, why and cp find it by its name.
After an edit, --resume runs only the steps that the edit reaches.

Enter resumes a suspend step. Ctrl-C stops the workflow and runs its exit handlers;
a second one stops those too. The exit code is 0 if the workflow succeeded, 1 if it did not, and 2 if it was refused.`,
		Example: `  landfall run hello.yaml
  landfall run report.yaml secrets.yaml -p day=monday
  landfall run pipeline/ --artifact orders=orders.csv --output-dir out --resume
  landfall run hello.yaml -o json | jq .status.phase`,
		Args: usage.Paths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			g.Local = true
			return c.run(cmd.Context(), g.Console(cmd), paths)
		},
	}
	c.AddFlags(cmd)
	cli.AddOutputFlag(cmd, &c.printer.Format, "print only the final Workflow on standard output, and the rest on standard error", "json", "yaml")
	flags := cmd.Flags()
	c.local.AddFlags(flags)
	flags.StringVar(&c.local.ConfigFile, "config", "", "take the server's settings from this `FILE`")
	flags.StringArrayVar(&c.artifacts, "artifact", nil, "give a file or directory as an input artifact, as `NAME=PATH`; may be repeated")
	flags.StringVar(&c.outputDir, "output-dir", "", "unpack the outputs into this `DIR`")
	flags.BoolVar(&c.local.Journal.Resume, "resume", false, "reuse the results of earlier runs for the steps that have not changed")
	flags.StringArrayVar(&c.local.Journal.From, "from", nil, "resume, but run this `STEP` and all that follows it; may be repeated")
	flags.BoolVar(&c.debug, "debug", false, "open a shell in the first step that fails")
	return cmd
}

func (c *runCommand) run(ctx context.Context, con cli.Console, paths []string) (err error) {
	bundle, err := c.prepare(con, paths)
	if err != nil {
		return err
	}
	if err := c.local.Resolve(ctx); err != nil { // It may ask a question, which Ctrl-C must be able to end.
		return err
	}
	interrupts := catchInterrupts()
	defer interrupts.release()
	slog.SetDefault(slog.New(render.NewLogHandler(con.Notices)))
	if c.keeping, err = keep(con, paths, bundle, &c.local); err != nil {
		return err
	}
	defer c.keeping.end()
	if c.shell = debugger.NewFirstFailure(con); c.debug {
		con.Stdin = c.shell.Arm(&c.local)
	}
	conn, shutdown, err := server.StartLocal(ctx, c.local)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(shutdown(), err) }()
	return c.execute(cli.InheritTrace(ctx), cli.Session{Console: con, Client: client.New(conn)}, bundle, interrupts)
}

func (c *runCommand) execute(ctx context.Context, s cli.Session, bundle *manifest.Bundle, interrupts interrupts) error {
	run, err := submit(ctx, s, bundle, interrupts)
	if err != nil {
		return err
	}
	c.keeping.started(run.Workflow)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go interrupts.escalate(ctx, s, run.Workflow, cancel)

	progress, namespace, name := s, run.Workflow.GetNamespace(), run.Workflow.GetName()
	if c.printer.ForPrograms() {
		progress.Stdout = s.Stderr
	}
	prompt := resumePrompt{s, run.Workflow, make(chan struct{}, 1)}
	go prompt.run(ctx)
	run, err = follow.WatchLines(ctx, progress, namespace, name, render.Tree{}, c.shell.Shown, c.shell.Observer(ctx, s.Client), prompt.observe, c.keeping.observe)
	if err == nil {
		err = awaitArtifactGC(ctx, s, run.Workflow)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if journal := c.local.Journal; journal.Resume {
		err = reportResume(s.Console, run, journal.From)
	}
	c.keeping.advise(run)
	err = errors.Join(err, c.handOver(ctx, s, namespace, name), follow.Failure(run))
	if cancel(nil); c.debug {
		c.shell.Finish(context.WithoutCancel(ctx), s.Client, run, c.local)
	}
	return err
}

func submit(ctx context.Context, s cli.Session, bundle *manifest.Bundle, interrupts interrupts) (*client.Run, error) {
	preparing, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) // An artifact may be large.
	defer stop()
	err := bundle.SaveTemplates(preparing, s)
	if err == nil {
		err = bundle.UploadArtifacts(preparing, s)
	}
	if interrupts.pending() || preparing.Err() != nil {
		return nil, errors.New("interrupted before the workflow started")
	} else if err != nil {
		return nil, err
	}
	return bundle.Workflow.Submit(ctx, s, false)
}

// handOver gives what --output and --output-dir ask for of a workflow that has ended, however it did.
func (c *runCommand) handOver(ctx context.Context, s cli.Session, namespace, name string) error {
	if !c.printer.ForPrograms() && c.outputDir == "" {
		return nil
	}
	run, err := s.Client.Get(ctx, namespace, name)
	if err != nil {
		return err
	}
	if c.outputDir != "" {
		err = saveOutputs(ctx, s, run, c.outputDir)
	}
	if !c.printer.ForPrograms() {
		return err
	}
	object, failure := argojson.New(run.Whole())
	if failure == nil {
		failure = c.printer.Print(s.Stdout, name, object, nil)
	}
	return errors.Join(err, failure)
}

// prepare finds the one workflow in the files, and keeps the objects that its steps may refer to.
func (c *runCommand) prepare(con cli.Console, paths []string) (*manifest.Bundle, error) {
	options, err := c.Options(con)
	if err != nil {
		return nil, err
	}
	bundle, err := manifest.LoadBundle(con, paths, manifest.BundleOptions{
		Command: "run", Submit: options, Artifacts: c.artifacts, Lenient: !c.Strict, HasDefaults: c.local.ConfigFile != "",
	})
	if err != nil {
		return nil, err
	}
	journal := &c.local.Journal
	journal.Resume = journal.Resume || len(journal.From) > 0
	if err := checkFrom(journal.From, bundle); err != nil {
		return nil, err
	}
	if c.outputDir != "" {
		if err := os.MkdirAll(c.outputDir, 0o755); err != nil {
			return nil, usage.Errorf("--output-dir: %w", err)
		}
	}
	c.local.Secrets, c.local.ConfigMaps = bundle.Secrets, bundle.ConfigMaps
	return bundle, nil
}

// awaitArtifactGC gives each deletion of the run's artifacts one try, since no server stays to retry it.
// A failure is only noted: the workflow's outcome does not depend on its clean-up.
func awaitArtifactGC(ctx context.Context, s cli.Session, owner *landfallv1.Workflow) error {
	request := &landfallv1.ListWorkflowsRequest{Namespace: owner.GetNamespace(), LabelSelector: spec.LabelArtifactsOf}
	for deletion, err := range s.Client.List(ctx, request) {
		if err != nil {
			return err
		}
		failure, err := firstFailure(ctx, s, deletion)
		if err != nil {
			return err
		}
		if failure != "" {
			fmt.Fprintln(s.Notices, "artifactGC has left artifacts behind:", failure)
		}
	}
	return nil
}

// firstFailure returns "" once a workflow has succeeded, or else the message of the first node to end badly.
func firstFailure(ctx context.Context, s cli.Session, workflow *landfallv1.Workflow) (string, error) {
	for update, err := range s.Client.Watch(ctx, workflow.GetNamespace(), workflow.GetName()) {
		if err != nil {
			return "", err
		}
		for _, node := range update.Changed {
			if client.EndedBadly(node.GetPhase()) {
				return node.GetMessage(), nil
			}
		}
	}
	return "", nil
}
