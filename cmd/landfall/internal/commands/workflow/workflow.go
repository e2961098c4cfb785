// Package workflow has the commands that start, show and change workflows on a server.
package workflow

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Commands gives the commands, which all stand directly under `landfall`.
func Commands(g *cli.Globals) []*cobra.Command {
	const archive = false
	commands := []*cobra.Command{
		newSubmitCommand(g), newRetryCommand(g, archive), newResubmitCommand(g, archive),
		newGetCommand(g, archive), newListCommand(g, archive), newLogsCommand(g, archive),
		newWatchCommand(g), newWaitCommand(g), newWhyCommand(g), newCpCommand(g),
		newSuspendCommand(g), newResumeCommand(g), newNodeCommand(g),
		newStopCommand(g), newTerminateCommand(g), newDeleteCommand(g, archive),
		newArchiveCommand(g),
	}
	for _, cmd := range commands {
		completeWorkflows(g, cmd)
	}
	return commands
}

// completionTimeout is how long a shell may be kept waiting for names.
const completionTimeout = 2 * time.Second

// completeWorkflows offers names to every command whose first argument is a workflow.
func completeWorkflows(g *cli.Globals, cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		completeWorkflows(g, sub)
	}
	words := strings.Fields(cmd.Use)
	if len(words) < 2 || strings.Trim(words[1], "[].") != "WORKFLOW" {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 && !strings.Contains(words[1], "...") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		// With no server there is simply nothing to offer.
		_ = g.Connected(func(ctx context.Context, s cli.Session, _ []string) error {
			ctx, cancel := context.WithTimeout(ctx, completionTimeout)
			defer cancel()
			page, err := s.Client.Workflows.ListWorkflows(ctx, &landfallv1.ListWorkflowsRequest{Namespace: s.Namespace(), NamePrefix: prefix})
			for _, workflow := range page.GetWorkflows() {
				names = append(names, cobra.CompletionWithDesc(workflow.GetName(), argojson.Phase(workflow.GetPhase())))
			}
			return err
		})(cmd, args)
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
