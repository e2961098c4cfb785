// Package treetest builds trees of nodes for tests.
package treetest

import (
	"cmp"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Now is the time of a new tree's reconciliation.
var Now = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// New returns a running workflow "wf" with no nodes, whose spec is given as YAML.
func New(t testing.TB, workflowSpec string) (*orchestratorv1.RunRecord, *tree.Tree) {
	t.Helper()
	workflow := &spec.Workflow{}
	if err := yaml.UnmarshalStrict([]byte(workflowSpec), &workflow.Spec); err != nil {
		t.Fatal(err)
	}
	nodes := tree.New("wf", library.New(&definition.Resolved{Workflow: workflow}))
	nodes.Start(timestamppb.New(Now))
	return &orchestratorv1.RunRecord{Workflow: &landfallv1.Workflow{Name: "wf", Namespace: "team", Uid: "uid", Phase: status.Running}}, nodes
}

// Add adds the node of a step to a parent, or the root if that is nil. A group or a try has no step.
func Add(nodes *tree.Tree, parent *tree.Node, nodeType landfallv1.NodeType, step, template string) *tree.Node {
	count, _ := nodes.Size()
	at := tree.Position{Name: "wf"}
	if parent != nil {
		at = parent.Inside(parent.Name + "." + cmp.Or(step, strconv.Itoa(len(parent.Members))))
	}
	at.Step = step
	n := nodes.Add(at, nodeType, int64(count+1))
	n.TemplateName = template
	return n
}

// Settle ends a node in a phase, with no hooks left to run.
func Settle(n *tree.Node, phase landfallv1.Phase) *tree.Node {
	n.Close(status.Outcome{Phase: phase}, timestamppb.New(Now))
	n.Record.Settled = true
	n.Touch()
	return n
}
