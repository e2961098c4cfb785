package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
)

func newWhyCommand(g *cli.Globals) *cobra.Command {
	var format string
	var limit int32
	cmd := &cobra.Command{
		Use:   "why WORKFLOW",
		Short: "Say what a workflow waits for, or why it failed",
		Example: `  landfall why @latest
  landfall why nightly-x7k2p -o json`,
		Args: usage.Args(selector.WorkflowArg, 1),
	}
	kept.Reading(g, cmd, func(ctx context.Context, s cli.Session, names []string) error {
		explanation, err := s.Client.Explain(ctx, s.Namespace(), names[0], limit)
		if err != nil {
			return err
		}
		if format == "json" {
			text, err := protojson.Marshal(explanation) // as the HTTP/JSON route gives it
			if err != nil {
				return fmt.Errorf("encode as JSON: %w", err)
			}
			return render.JSON(s.Stdout, json.RawMessage(text))
		}
		_, err = fmt.Fprint(s.Stdout, render.Why(explanation, time.Now()))
		return err
	})
	cli.AddOutputFlag(cmd, &format, "print the API's answer", "json")
	cmd.Flags().Int32Var(&limit, "limit", 0, "show at most `N` steps of each kind (default 20)")
	return cmd
}
