package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func newGetCommand(g *globals) *cobra.Command {
	p := &printer{}
	cmd := &cobra.Command{
		Use:   "get WORKFLOW...",
		Short: "Show workflows and their steps",
		Example: `  landfall get @latest
  landfall get nightly-x7k2p --status Failed
  landfall get nightly-x7k2p -o json`,
		Args: needs(aWorkflow, many),
		RunE: g.connected(func(ctx context.Context, s session, names []string) error {
			if err := p.parseFilter(); err != nil {
				return err
			}
			for _, name := range names {
				request, err := s.identify(ctx, name)
				if err != nil {
					return err
				}
				run, err := s.client.GetRun(ctx, request)
				if err != nil {
					return err
				}
				if err := p.print(s.console, run); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	p.addFlags(cmd, "name", "json", "yaml", "wide", "short")
	return cmd
}
