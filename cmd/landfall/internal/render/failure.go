package render

import (
	"fmt"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const maxCulprits = 5

// Failure says why a workflow ended badly, and ends with the steps at fault.
func Failure(workflow *landfallv1.Workflow, nodes client.Nodes) string {
	lines := []string{outcome("workflow "+workflow.GetName(), workflow.GetPhase(), workflow.GetMessage())}
	culprits := explain.Culprits(nodes.InOrder())
	if len(culprits) > maxCulprits {
		lines = append(lines, fmt.Sprintf("the first %d of %d steps that ended badly:", maxCulprits, len(culprits)))
		culprits = culprits[:maxCulprits]
	}
	for _, node := range culprits {
		lines = append(lines, outcome("step "+stepName(workflow, node), node.GetPhase(), node.GetMessage()))
	}
	return strings.Join(lines, "\n")
}

// stepName is a node's full name, less the workflow's.
func stepName(workflow *landfallv1.Workflow, node *landfallv1.Node) string {
	rest := strings.TrimPrefix(node.GetName(), workflow.GetName())
	if rest == "" || rest[0] == '(' {
		return node.GetName()
	}
	return strings.TrimPrefix(rest, ".")
}

func outcome(subject string, phase landfallv1.Phase, message string) string {
	text := subject + " " + argojson.Phase(phase)
	if message != "" {
		text += ": " + message
	}
	return Clean(text)
}
