package selector

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Nodes is the flag --node-field-selector.
type Nodes struct {
	nodeselector.Selector

	text string
}

// AddNodeFlag adds the flag to a command.
func AddNodeFlag(cmd *cobra.Command, help string) *Nodes {
	selector := &Nodes{}
	cmd.Flags().Var(selector, "node-field-selector", help+", such as templateName=build,phase!=Succeeded")
	return selector
}

func (n *Nodes) String() string { return n.text }
func (n *Nodes) Type() string   { return "SELECTOR" }

// Set refuses an empty selector: a script's unset variable must not stop or resume a whole workflow.
func (n *Nodes) Set(text string) (err error) {
	n.text = text
	if n.Selector, err = nodeselector.Parse(text); err == nil && n.Empty() {
		return errors.New("it is empty")
	}
	return err
}

// NodeFilter is the flags that pick the nodes of a tree.
type NodeFilter struct {
	phase    string
	selector *Nodes
}

// AddTreeFlags adds the flags to a command.
func (f *NodeFilter) AddTreeFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.phase, "status", "", "show only the steps in this `PHASE`")
	f.selector = AddNodeFlag(cmd, "show only the steps that match a `SELECTOR`")
}

// Validate checks --status, and must come before Keep.
func (f *NodeFilter) Validate() (err error) {
	if f.phase != "" {
		f.phase, err = phaseName(f.phase, slices.Concat(workflowPhases, []string{"Skipped", "Omitted"})...)
	}
	return err
}

// Keep reports whether a node is to be shown.
func (f *NodeFilter) Keep(node *landfallv1.Node) bool {
	return (f.phase == "" || f.phase == argojson.Phase(node.GetPhase())) && (f.selector == nil || f.selector.Matches(node))
}
