package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// nodeSelector is the flag --node-field-selector.
type nodeSelector struct {
	nodeselector.Selector

	text string
}

func addNodeSelector(cmd *cobra.Command, usage string) *nodeSelector {
	selector := &nodeSelector{}
	cmd.Flags().Var(selector, "node-field-selector", usage+", such as templateName=build,phase!=Succeeded")
	return selector
}

func (n *nodeSelector) String() string { return n.text }
func (n *nodeSelector) Type() string   { return "SELECTOR" }

// Set refuses an empty selector: a script's unset variable must not stop or resume a whole workflow.
func (n *nodeSelector) Set(text string) (err error) {
	n.text = text
	if n.Selector, err = nodeselector.Parse(text); err == nil && n.Empty() {
		return errors.New("it is empty")
	}
	return err
}

// nodeFilter is the flags that pick the nodes of a tree.
type nodeFilter struct {
	phase    string
	selector *nodeSelector
}

func (f *nodeFilter) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.phase, "status", "", "show only the steps in this `PHASE`")
	f.selector = addNodeSelector(cmd, "show only the steps that match a `SELECTOR`")
}

func (f *nodeFilter) parseFilter() (err error) {
	if f.phase != "" {
		f.phase, err = phaseName(f.phase, slices.Concat(workflowPhases, []string{"Skipped", "Omitted"})...)
	}
	return err
}

func (f *nodeFilter) keep(node *landfallv1.Node) bool {
	return (f.phase == "" || f.phase == argojson.Phase(node.GetPhase())) && (f.selector == nil || f.selector.Matches(node))
}
