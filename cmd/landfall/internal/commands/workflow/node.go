package workflow

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type nodeSetCommand struct {
	nodes          *selector.Nodes
	phase, message string
	outputs        []string
}

func newNodeCommand(g *cli.Globals) *cobra.Command {
	c := &nodeSetCommand{}
	set := &cobra.Command{
		Use:   "set WORKFLOW",
		Short: "Supply outputs to the suspend steps that are waiting, or end them",
		Example: `  landfall node set release-x7k2p --node-field-selector displayName=approve -p verdict=yes --phase Succeeded
  landfall node set @latest --node-field-selector templateName=approve --phase Failed -m "not today"`,
		Args: usage.Args(selector.WorkflowArg, 1),
		RunE: g.Connected(c.run),
	}
	c.nodes = selector.AddNodeFlag(set, "the suspend steps that match a `SELECTOR`")
	flags := set.Flags()
	flags.Var(cli.Choice{Value: &c.phase, Allowed: []string{"Succeeded", "Failed", "Error"}}, "phase", "end the steps in this phase")
	flags.StringVarP(&c.message, "message", "m", "", "give the steps this `TEXT` as their message")
	flags.StringArrayVarP(&c.outputs, "output-parameter", "p", nil, "supply an output, as `NAME=VALUE`; may be repeated")
	cobra.CheckErr(set.MarkFlagRequired("node-field-selector"))
	set.MarkFlagsOneRequired("phase", "message", "output-parameter")
	return cli.Group(&cobra.Command{Use: "node", Short: "Change the steps of a workflow", Example: set.Example}, set)
}

func (c *nodeSetCommand) run(ctx context.Context, s cli.Session, names []string) error {
	outputs, err := manifest.ParsePairs(nil, "--output-parameter", c.outputs)
	if err != nil {
		return err
	}
	response, err := s.Client.Workflows.SetNodes(ctx, &landfallv1.SetNodesRequest{
		Namespace: s.Namespace(), Name: names[0], NodeSelector: c.nodes.String(), Message: c.message, OutputParameters: outputs,
		Phase: landfallv1.Phase(landfallv1.Phase_value["PHASE_"+strings.ToUpper(c.phase)]),
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(s.Stdout, render.Clean(response.GetWorkflow().GetName()), "changed")
	return err
}
