package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type submitCommand struct {
	overrideFlags
	follower

	dryRun, serverDryRun bool

	from          from
	obeyPolicy    bool
	scheduledTime string
}

func newSubmitCommand(g *globals) *cobra.Command {
	c := &submitCommand{}
	cmd := &cobra.Command{
		Use:   "submit {FILE... | --from KIND/NAME}",
		Short: "Start workflows on a server",
		Long:  `Start the Workflows in the files ("-" is standard input). If any is refused, none is started.`,
		Example: `  landfall submit hello.yaml
  landfall submit hello.yaml -p name=Ada --log
  landfall submit --from workflowtemplate/report -p day=monday
  cat hello.yaml | landfall submit - -o name
  landfall submit --from cronwf/nightly`,
		Args: c.checkSource,
		RunE: g.connected(c.run),
	}
	c.overrideFlags.addFlags(cmd)
	c.follower.addFlags(cmd)
	c.nodeFilter.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.dryRun, "dry-run", false, "check and print the workflows, without calling the server")
	flags.BoolVar(&c.serverDryRun, "server-dry-run", false, "have the server check the workflows, without starting them")
	flags.Var(&c.from, "from", "start a workflow of something that the server stores, such as workflowtemplate/report or cronwf/nightly")
	flags.BoolVar(&c.obeyPolicy, "obey-policy", false, "with --from cronwf/NAME, apply its concurrencyPolicy to this run")
	flags.StringVar(&c.scheduledTime, "scheduled-time", "", "set workflow.scheduledTime to this `TIME`, in RFC 3339")
	for _, following := range []string{"wait", "watch", "log"} {
		cmd.MarkFlagsMutuallyExclusive("dry-run", "server-dry-run", following)
	}
	return cmd
}

func (c *submitCommand) run(ctx context.Context, s session, paths []string) error {
	if err := c.parseFilter(); err != nil {
		return err
	}
	submissions, err := c.prepare(ctx, s, paths)
	if err != nil {
		return err
	}
	// The server may refuse what passed here, so it sees them all before it starts the first.
	if len(submissions) > 1 && !c.dryRun && !c.serverDryRun {
		if err := each(submissions, func(sub *submission) error { return s.rehearse(ctx, sub) }); err != nil {
			return err
		}
	}
	var started []*landfallv1.Workflow
	for _, sub := range submissions {
		workflow, err := c.submit(ctx, s, sub)
		if err != nil {
			return err
		}
		started = append(started, workflow)
	}
	return each(started, func(workflow *landfallv1.Workflow) error { return c.follow(ctx, s, workflow) })
}

// each goes on after a failure, and returns all the errors.
func each[T any](items []T, do func(T) error) error {
	var errs []error
	for _, item := range items {
		errs = append(errs, do(item))
	}
	return errors.Join(errs...)
}

func (c *submitCommand) prepare(ctx context.Context, s session, paths []string) ([]*submission, error) {
	options, err := c.options(s.console)
	if err != nil {
		return nil, err
	}
	if c.scheduledTime != "" {
		if _, err := time.Parse(time.RFC3339, c.scheduledTime); err != nil {
			return nil, refuse("--scheduled-time: %q is not a time such as 2026-03-01T06:30:00Z", c.scheduledTime)
		}
		options.Annotations = map[string]string{spec.AnnotationScheduledTime: c.scheduledTime}
	}
	documents, loading, err := c.documents(ctx, s, paths)
	if err != nil {
		return nil, err
	}
	around := surroundings{outlook: lint.ClientSide}
	if c.dryRun {
		around = surroundings{storedAmong(documents), lint.Offline}
	}
	documents, problems := ofKind(documents, spec.KindWorkflow, "submit")
	var submissions []*submission
	for _, document := range documents {
		sub := s.prepare(document, options, around)
		submissions, problems = append(submissions, sub), append(problems, sub.problems...)
	}
	if err := s.report(inOrder(loading, append(problems, nameClashes(submissions)...))); err != nil {
		return nil, err
	}
	if len(submissions) == 0 {
		return nil, refuse("the input has no Workflow")
	}
	return submissions, nil
}

func nameClashes(submissions []*submission) spec.Problems {
	var problems spec.Problems
	first := map[[3]string]*spec.Document{}
	for _, sub := range submissions {
		key := [3]string{sub.workflow.Kind, sub.workflow.Namespace, sub.workflow.Name}
		if other, taken := first[key]; taken && sub.workflow.Name != "" {
			message := fmt.Sprintf("the %s at %s:%d is named %q too", other.Kind, other.File, other.Line, sub.workflow.Name)
			problems = append(problems, problemAt(sub.document, spec.Problem{Field: "metadata.name", Message: message})...)
			continue
		}
		first[key] = sub.document
	}
	return problems
}

func (c *submitCommand) submit(ctx context.Context, s session, sub *submission) (*landfallv1.Workflow, error) {
	if c.dryRun {
		view := &argojson.Workflow{TypeMeta: sub.workflow.TypeMeta, ObjectMeta: sub.workflow.ObjectMeta, Spec: sub.workflow.Spec}
		return nil, c.printView(s.console, view, &client.Run{})
	}
	run, err := c.start(ctx, s, sub)
	if err != nil {
		return nil, err
	}
	return run.Workflow, c.print(s.console, run)
}
