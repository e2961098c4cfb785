package selector

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Ended is the label selector of the workflows that have ended.
const Ended = spec.LabelCompleted + "=true"

// Scope says which workflows a command can see. The zero value is those that are listed.
type Scope struct {
	// Archive is set under `landfall archive`, which sees the workflows that have ended, archived or not.
	Archive bool

	byName, byUID bool
}

// AddFlags adds the archive's flags that say how to read an argument, if its form is not to decide.
func (sc *Scope) AddFlags(cmd *cobra.Command) {
	if sc.Archive {
		cmd.Flags().BoolVar(&sc.byName, "name", false, "take every workflow as given by its name")
		cmd.Flags().BoolVar(&sc.byUID, "uid", false, "take every workflow as given by its UID")
		cmd.MarkFlagsMutuallyExclusive("name", "uid")
	}
}

// Request gives a request for the workflow that an argument means. Only the archive needs a call for that.
func (sc *Scope) Request(ctx context.Context, s cli.Session, arg string) (*landfallv1.GetWorkflowRequest, error) {
	if !sc.Archive {
		return &landfallv1.GetWorkflowRequest{Namespace: s.Namespace(), Name: arg}, nil
	}
	workflow, err := sc.find(ctx, s, arg)
	return &landfallv1.GetWorkflowRequest{Namespace: s.Namespace(), Name: workflow.GetName(), Uid: workflow.GetUid()}, err
}

// find gives the summary of the workflow that an argument means.
func (sc *Scope) find(ctx context.Context, s cli.Session, arg string) (*landfallv1.Workflow, error) {
	switch {
	case !sc.Archive:
		return s.Client.Summary(ctx, s.Namespace(), arg)
	case sc.byName || !sc.byUID && uuid.Validate(arg) != nil:
		return endedByName(ctx, s, arg)
	}
	run, err := s.Client.GetRun(ctx, &landfallv1.GetWorkflowRequest{Namespace: s.Namespace(), Uid: arg, SummaryOnly: true})
	if err != nil {
		return nil, err
	}
	if !client.Ended(run.Workflow.GetPhase()) {
		return nil, status.Errorf(codes.NotFound, "workflow %q has not ended", run.Workflow.GetName())
	}
	return run.Workflow, nil
}

// endedByName refuses to guess among several, since the archive may have many of one name.
func endedByName(ctx context.Context, s cli.Session, name string) (found *landfallv1.Workflow, _ error) {
	request := &landfallv1.ListWorkflowsRequest{Namespace: s.Namespace(), LabelSelector: Ended, IncludeArchived: true}
	if name != client.Latest {
		request.NamePrefix = name
	}
	for workflow, err := range s.Client.List(ctx, request) {
		switch {
		case err != nil || name == client.Latest:
			return workflow, err
		case workflow.GetName() != name:
		case found != nil:
			return nil, fmt.Errorf("several ended workflows are named %q: give one's UID, which 'landfall archive list --prefix %[1]s' shows", name)
		default:
			found = workflow
		}
	}
	if found == nil {
		return nil, status.Errorf(codes.NotFound, "no workflow named %q has ended in namespace %q", name, s.Namespace())
	}
	return found, nil
}
