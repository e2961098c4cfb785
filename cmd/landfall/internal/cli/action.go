package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// action is a command that does one thing to each workflow that is named or selected.
type action struct {
	selection

	dryRun bool
	// done is the word that is printed after each workflow's name.
	done string
	do   func(ctx context.Context, workflows landfallv1.WorkflowServiceClient, w *landfallv1.Workflow) error
}

func (a *action) bind(g *globals, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.dryRun, "dry-run", false, "only print which workflows would be "+a.done)
	cmd.Args = a.checkNames
	cmd.RunE = g.connected(func(ctx context.Context, s session, names []string) error {
		return a.forEach(ctx, s, names, func(workflow *landfallv1.Workflow) error { return a.apply(ctx, s, workflow) })
	})
	return cmd
}

func (f *selection) checkNames(_ *cobra.Command, names []string) error {
	switch selectors := f.given(); {
	case len(names) > 0 && len(selectors) > 0:
		return namesAndSelectors(selectors...)
	case len(names) == 0 && len(selectors) == 0:
		return errors.New("give " + aWorkflow + ", or a flag that selects workflows")
	case len(names) > 0 && f.allNamespaces:
		return errors.New("a name means one workflow in one namespace: use --namespace, not --all-namespaces")
	}
	return nil
}

// namesAndSelectors refuses a command line whose flags might be read either as narrowing its names or as adding to them.
func namesAndSelectors(flags ...string) error {
	return fmt.Errorf("names cannot be given together with %s: give either names or selectors", strings.Join(flags, " and "))
}

// forEach does something once to each workflow that is named or selected.
func (f *selection) forEach(ctx context.Context, s session, names []string, do func(*landfallv1.Workflow) error) error {
	targets, missing, err := f.targets(ctx, s, names)
	if err != nil {
		return err
	}
	if len(targets) == 0 && missing == nil {
		fmt.Fprintln(s.stderr, noneFound)
	}
	seen := map[string]bool{}
	return errors.Join(missing, each(targets, func(workflow *landfallv1.Workflow) error {
		if seen[workflow.GetUid()] {
			return nil
		}
		seen[workflow.GetUid()] = true
		return do(workflow)
	}))
}

// targets finds every workflow before any is touched, so that @latest means one workflow throughout.
func (f *selection) targets(ctx context.Context, s session, names []string) (targets []*landfallv1.Workflow, missing, err error) {
	if len(names) == 0 {
		targets, err = f.find(ctx, s)
		return targets, nil, err
	}
	for _, name := range names {
		switch workflow, err := s.summary(ctx, name); {
		case status.Code(err) == codes.NotFound:
			missing = errors.Join(missing, err)
		case err != nil:
			return nil, nil, err
		default:
			targets = append(targets, workflow)
		}
	}
	return targets, missing, nil
}

func (s session) summary(ctx context.Context, arg string) (*landfallv1.Workflow, error) {
	request, err := s.identify(ctx, arg)
	if err != nil {
		return nil, err
	}
	request.SummaryOnly = true
	run, err := s.client.GetRun(ctx, request)
	if err != nil {
		return nil, err
	}
	return run.Workflow, nil
}

func (a *action) apply(ctx context.Context, s session, workflow *landfallv1.Workflow) error {
	name := workflow.GetName()
	if a.allNamespaces {
		name = workflow.GetNamespace() + "/" + name
	}
	if a.dryRun {
		fmt.Fprintf(s.stdout, "%s would be %s\n", render.Clean(name), a.done)
		return nil
	}
	if err := a.do(ctx, s.client.Workflows, workflow); err != nil {
		return err
	}
	fmt.Fprintf(s.stdout, "%s %s\n", render.Clean(name), a.done)
	return nil
}
