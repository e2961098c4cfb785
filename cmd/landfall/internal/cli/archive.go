package cli

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// endedSelector selects the workflows that have ended.
const endedSelector = spec.LabelCompleted + "=true"

// newArchiveCommand has the plain commands, which here are about all the workflows that have ended,
// archived or still listed, as in argo.
func newArchiveCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "archive",
		Short:   "Work with ended workflows, archived or not, by name or UID",
		Example: "  landfall archive list -l team=data\n  landfall archive get 0193f2a4-7c1e-7b55-9d2a-5f0c3e8a1b64",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	list, remove := newListCommand(g), newDeleteCommand(g)
	list.Short, list.Example = "List ended workflows, archived or not, newest first", "  landfall archive list --status Failed"
	list.PreRun = func(*cobra.Command, []string) { g.archive = &archiveFlags{} }
	remove.Short, remove.Long, remove.Example = "Delete ended workflows for good, with their logs", "", "  landfall archive delete --older 90d"
	cmd.AddCommand(list, newLabelKeysCommand(g), newLabelValuesCommand(g))
	for _, plain := range []*cobra.Command{newGetCommand(g), newLogsCommand(g), remove, newRetryCommand(g), newResubmitCommand(g)} {
		flags := &archiveFlags{}
		plain.Flags().BoolVar(&flags.names, "name", false, "take every workflow as given by its name")
		plain.Flags().BoolVar(&flags.uids, "uid", false, "take every workflow as given by its UID")
		plain.MarkFlagsMutuallyExclusive("name", "uid")
		plain.PreRun = func(*cobra.Command, []string) { g.archive = flags }
		cmd.AddCommand(plain)
	}
	return cmd
}

// archiveFlags say how to read an argument, if its form is not to decide.
type archiveFlags struct{ names, uids bool }

// identify gives a request for the workflow that an argument means.
func (s session) identify(ctx context.Context, arg string) (*landfallv1.GetWorkflowRequest, error) {
	request := &landfallv1.GetWorkflowRequest{Namespace: s.namespace(), Name: arg}
	if s.archive == nil {
		return request, nil
	}
	find := s.endedByName
	if s.archive.uids || !s.archive.names && uuid.Validate(arg) == nil {
		find = s.endedByUID
	}
	workflow, err := find(ctx, arg)
	request.Name, request.Uid = workflow.GetName(), workflow.GetUid()
	return request, err
}

func (s session) endedByUID(ctx context.Context, uid string) (*landfallv1.Workflow, error) {
	run, err := s.client.GetRun(ctx, &landfallv1.GetWorkflowRequest{Namespace: s.namespace(), Uid: uid, SummaryOnly: true})
	if err != nil {
		return nil, err
	}
	if !client.Ended(run.Workflow.GetPhase()) {
		return nil, status.Errorf(codes.NotFound, "workflow %q has not ended", run.Workflow.GetName())
	}
	return run.Workflow, nil
}

// endedByName refuses to guess among several, since the archive may have many of one name.
func (s session) endedByName(ctx context.Context, name string) (found *landfallv1.Workflow, _ error) {
	request := &landfallv1.ListWorkflowsRequest{Namespace: s.namespace(), LabelSelector: endedSelector, IncludeArchived: true}
	if name != client.Latest {
		request.NamePrefix = name
	}
	for workflow, err := range s.client.List(ctx, request) {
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
		return nil, status.Errorf(codes.NotFound, "no workflow named %q has ended in namespace %q", name, s.namespace())
	}
	return found, nil
}

func newLabelKeysCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:     "list-label-keys",
		Short:   "List the keys of the ended workflows' labels",
		Example: "  landfall archive list-label-keys",
		Args:    cobra.NoArgs,
		RunE:    g.connected(func(ctx context.Context, s session, _ []string) error { return listLabels(ctx, s, "") }),
	}
}

func newLabelValuesCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list-label-values",
		Short:   "List the values that one label has on the ended workflows",
		Example: "  landfall archive list-label-values -l team",
		Args:    cobra.NoArgs,
	}
	key := cmd.Flags().StringP("selector", "l", "", "the label's `KEY`")
	cobra.CheckErr(cmd.MarkFlagRequired("selector"))
	cmd.RunE = g.connected(func(ctx context.Context, s session, _ []string) error { return listLabels(ctx, s, *key) })
	return cmd
}

func listLabels(ctx context.Context, s session, key string) error {
	request := &landfallv1.ListLabelsRequest{Namespace: s.namespace(), LabelSelector: endedSelector, IncludeArchived: true, Key: key}
	for {
		page, err := s.client.Workflows.ListLabels(ctx, request)
		for _, item := range page.GetItems() {
			fmt.Fprintln(s.stdout, render.Clean(item))
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return err
		}
	}
}
