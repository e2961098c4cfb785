package workflow

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type submitCommand struct {
	manifest.OverrideFlags
	startFlags

	dryRun, serverDryRun bool

	from          fromFlag
	obeyPolicy    bool
	scheduledTime string
}

func newSubmitCommand(g *cli.Globals) *cobra.Command {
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
		RunE: g.Connected(c.run),
	}
	c.AddFlags(cmd)
	c.addStartFlags(cmd)
	c.AddTreeFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.dryRun, "dry-run", false, "check and print the workflows, without calling the server")
	flags.BoolVar(&c.serverDryRun, "server-dry-run", false, "have the server check the workflows, without starting them")
	flags.Var(&c.from, "from", "start a workflow of something that the server stores, such as workflowtemplate/report or cronwf/nightly")
	flags.BoolVar(&c.obeyPolicy, "obey-policy", false, "with --from cronwf/NAME, apply its concurrencyPolicy to this run")
	flags.StringVar(&c.scheduledTime, "scheduled-time", "", "set workflow.scheduledTime to this `TIME`, in RFC 3339")
	for _, flag := range []string{"wait", "watch", "log"} {
		cmd.MarkFlagsMutuallyExclusive("dry-run", "server-dry-run", flag)
	}
	return cmd
}

func (c *submitCommand) run(ctx context.Context, s cli.Session, paths []string) error {
	if err := c.Validate(); err != nil {
		return err
	}
	submissions, err := c.prepare(ctx, s, paths)
	if err != nil {
		return err
	}
	// The server may refuse what passed here, so it sees them all before it starts the first.
	if len(submissions) > 1 && !c.dryRun && !c.serverDryRun {
		if err := cli.Each(submissions, func(sub *manifest.Submission) error { return precheck(ctx, s, sub) }); err != nil {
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
	return cli.Each(started, func(workflow *landfallv1.Workflow) error { return c.follow(ctx, s, workflow) })
}

func (c *submitCommand) prepare(ctx context.Context, s cli.Session, paths []string) ([]*manifest.Submission, error) {
	options, err := c.Options(s.Console)
	if err != nil {
		return nil, err
	}
	if c.scheduledTime != "" {
		if _, err := time.Parse(time.RFC3339, c.scheduledTime); err != nil {
			return nil, usage.Errorf("--scheduled-time: %q is not a time such as 2026-03-01T06:30:00Z", c.scheduledTime)
		}
		options.Annotations = map[string]string{spec.AnnotationScheduledTime: c.scheduledTime}
	}
	in, err := c.input(ctx, s, paths)
	if err != nil {
		return nil, err
	}
	library := manifest.Library{Mode: lint.ClientSide}
	if c.dryRun {
		library = manifest.Library{Templates: manifest.Templates(in.Documents), Mode: lint.Offline}
	}
	in.Keep(spec.KindWorkflow, "submit")
	submissions := in.PrepareAll(s.Globals, options, library)
	return submissions, in.Require(s.Console, spec.KindWorkflow)
}

// precheck fails if the server would not start a workflow now.
func precheck(ctx context.Context, s cli.Session, sub *manifest.Submission) error {
	if _, err := sub.Submit(ctx, s, true); err != nil || sub.Workflow.Name == "" {
		return err
	}
	switch _, err := s.Client.Summary(ctx, sub.Workflow.Namespace, sub.Workflow.Name); status.Code(err) {
	case codes.NotFound:
		return nil
	case codes.OK:
		return fmt.Errorf("%s: workflow %q already exists", sub.Document.File, sub.Workflow.Name)
	default:
		return err
	}
}

func (c *submitCommand) submit(ctx context.Context, s cli.Session, sub *manifest.Submission) (*landfallv1.Workflow, error) {
	if c.dryRun {
		object := &argojson.Workflow{TypeMeta: sub.Workflow.TypeMeta, ObjectMeta: sub.Workflow.ObjectMeta, Spec: sub.Workflow.Spec}
		return nil, c.printObject(s.Console, object, &client.Run{})
	}
	run, err := c.start(ctx, s, sub)
	if err != nil {
		return nil, err
	}
	return run.Workflow, c.print(s.Console, run)
}
