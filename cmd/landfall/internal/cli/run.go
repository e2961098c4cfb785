package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type runCommand struct {
	overrideFlags

	printer printer
	local   server.LocalOptions
	// stored are the templates beside the workflow.
	stored []*submission
}

func newRunCommand(g *globals) *cobra.Command {
	c := &runCommand{}
	cmd := &cobra.Command{
		Use:   "run FILE...",
		Short: "Run a workflow on this machine, with no server",
		Long: `Run the one Workflow in the files ("-" is standard input). Steps are processes on this machine,
and images are ignored. Secrets, ConfigMaps, WorkflowTemplates and ClusterWorkflowTemplates in the
files serve the steps that refer to them.

Enter resumes a suspend step. Ctrl-C stops the workflow and runs its exit handlers;
a second one stops those too. The exit code is 0 if the workflow succeeded, 1 if it did not, and 2 if it was refused.`,
		Example: `  landfall run hello.yaml
  landfall run report.yaml secrets.yaml -p day=monday
  landfall run hello.yaml -o json | jq .status.phase`,
		Args: needs(`a file, or "-" for standard input`, many),
		RunE: func(cmd *cobra.Command, paths []string) error {
			g.local = true
			return c.run(cmd.Context(), g.console(cmd), paths)
		},
	}
	c.addFlags(cmd)
	addOutputFlag(cmd, &c.printer.format, "print only the final Workflow on standard output, and the rest on standard error", "json", "yaml")
	cmd.Flags().StringVar(&c.local.ConfigFile, "config", "", "take the server's settings from this `FILE`")
	return cmd
}

func (c *runCommand) run(ctx context.Context, con console, paths []string) (err error) {
	sub, err := c.prepare(con, paths)
	if err != nil {
		return err
	}
	interrupts := catchInterrupts()
	defer interrupts.release()
	c.local.Logger = slog.New(render.NewNotices(con.notes))
	local, err := server.StartLocal(ctx, c.local)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(local.Close(), err) }()
	return c.execute(inCallersTrace(ctx), session{con, client.New(local.Conn())}, sub, interrupts)
}

func (c *runCommand) execute(ctx context.Context, s session, sub *submission, interrupts interrupts) error {
	if interrupts.pending() {
		return errors.New("interrupted before the workflow started")
	}
	for _, template := range c.stored {
		if _, err := s.save(ctx, template, landfallv1.SaveMode_SAVE_MODE_CREATE, c.stored); err != nil {
			return err
		}
	}
	run, err := s.send(ctx, sub, false)
	if err != nil {
		return err
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	go interrupts.escalate(ctx, s, run.Workflow, abandon)

	screen, namespace, name := s, run.Workflow.GetNamespace(), run.Workflow.GetName()
	if c.printer.isForPrograms() {
		screen.stdout = s.stderr
	}
	user := attendant{s, run.Workflow, make(chan struct{}, 1)}
	go user.attend(ctx)
	run, err = screen.follow(ctx, namespace, name, render.Tree{}, true, user.notice)
	if err == nil {
		err = s.awaitChores(ctx, run.Workflow)
	}
	if err == nil && c.printer.isForPrograms() {
		if run, err = s.client.Get(ctx, namespace, name); err == nil {
			err = c.printer.print(s.console, run)
		}
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return failure(run)
}

// prepare finds the one Workflow in the files, and keeps the objects that its steps may refer to.
func (c *runCommand) prepare(con console, paths []string) (*submission, error) {
	options, err := c.options(con)
	if err != nil {
		return nil, err
	}
	documents, loading := con.load(paths, c.strict)
	around := surroundings{storedAmong(documents), lint.ServerSide}
	if c.local.ConfigFile != "" {
		around.outlook = lint.ClientSide
	}
	var sub *submission
	var problems spec.Problems
	for _, document := range documents {
		if document.Kind == spec.KindWorkflow && sub == nil {
			sub = con.prepare(document, options, around)
		} else {
			problems = append(problems, c.accompany(document)...)
		}
	}
	if sub != nil {
		found := c.prepareStored(documents, sub.workflow.Namespace, around)
		found.addCaller(sub.problems)
		problems = slices.Concat(problems, found.problems, nameClashes(c.stored))
	}
	if err := con.report(inOrder(loading, problems)); err != nil {
		return nil, err
	}
	if sub == nil {
		return nil, refuse("the input has no Workflow")
	}
	return sub, nil
}

// prepareStored puts the templates that name no namespace in the workflow's.
func (c *runCommand) prepareStored(documents []*spec.Document, namespace string, around surroundings) (found faultList) {
	for _, document := range documents {
		if isStored(document) {
			place := globals{chosen: cmp.Or(document.Workflow.Namespace, namespace)}
			template := place.prepare(document, nil, around)
			c.stored = append(c.stored, template)
			found.addStored(template.workflow, template.problems, true)
		}
	}
	return found
}

func (c *runCommand) accompany(document *spec.Document) spec.Problems {
	switch {
	case document.Secret != nil:
		c.local.Secrets = append(c.local.Secrets, *document.Secret)
	case document.ConfigMap != nil:
		c.local.ConfigMaps = append(c.local.ConfigMaps, *document.ConfigMap)
	case document.Kind == spec.KindWorkflow:
		return problemAt(document, spec.Problem{Field: "kind", Message: "run takes one Workflow, and this is another", Fix: "run each by itself"})
	case document.Workflow == nil:
		message := fmt.Sprintf("this %s is passed over: run has no use for it", document.Kind)
		return problemAt(document, spec.Problem{Field: "kind", Message: message, Warning: true})
	}
	return nil
}
