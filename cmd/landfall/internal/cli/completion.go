package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// completionPatience is how long a shell may be kept waiting for names.
const completionPatience = 2 * time.Second

// completeWorkflows offers names to every command whose first argument is a workflow.
func completeWorkflows(g *globals, cmd *cobra.Command) {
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
		_ = g.connected(func(ctx context.Context, s session, _ []string) error {
			ctx, cancel := context.WithTimeout(ctx, completionPatience)
			defer cancel()
			page, err := s.client.Workflows.ListWorkflows(ctx, &landfallv1.ListWorkflowsRequest{Namespace: s.namespace(), NamePrefix: prefix})
			for _, workflow := range page.GetWorkflows() {
				names = append(names, cobra.CompletionWithDesc(workflow.GetName(), argojson.Phase(workflow.GetPhase())))
			}
			return err
		})(cmd, args)
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
