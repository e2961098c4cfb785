package outcome_test

import (
	"slices"
	"testing"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/outcome"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
)

func TestADAGBlamesNoFailureThatWasToleratedOrHandled(t *testing.T) {
	_, nodes := treetest.New(t, `templates: [{name: main, dag: {tasks: [{name: tolerated, continueOn: {failed: true}},
  {name: handled}, {name: handler, depends: handled.Failed}, {name: bad}, {name: unstarted, depends: bad}]}}]`)
	root := treetest.Add(nodes, nil, tree.DAG, "", "main")
	end := func(task string, phase landfallv1.Phase) *tree.Node {
		n := treetest.Settle(treetest.Add(nodes, root, tree.Pod, task, ""), phase)
		outcome.MarkIgnoredFailures(n, nil)
		return n
	}
	tolerated, handled, bad := end("tolerated", status.Failed), end("handled", status.Failed), end("bad", status.Errored)
	end("handler", status.Succeeded)
	if how := outcome.DAG(root); how.BlamedID != bad.Id || how.Phase != status.Errored {
		t.Errorf("the outcome is %v", how)
	}
	outcome.MarkIgnoredFailures(treetest.Settle(root, status.Errored), nil)
	if !tolerated.Tolerated || bad.Tolerated || !slices.Equal(root.HandledIds, []string{handled.Id}) {
		t.Errorf("tolerated: %t and %t, handled: %v", tolerated.Tolerated, bad.Tolerated, root.HandledIds)
	}
}

func TestOnlyAStepGroupAppliesContinueOn(t *testing.T) {
	for groupType, want := range map[landfallv1.NodeType]landfallv1.Phase{tree.StepGroup: status.Succeeded, tree.TaskGroup: status.Errored} {
		_, nodes := treetest.New(t, `templates: [{name: main, steps: [[{name: a, continueOn: {error: true}}]]}]`)
		group := treetest.Add(nodes, treetest.Add(nodes, nil, tree.Steps, "", "main"), groupType, "", "")
		treetest.Settle(treetest.Add(nodes, group, tree.Pod, "a", ""), status.Errored)
		if how := outcome.Group(group); how.Phase != want {
			t.Errorf("a %v ends with %v", groupType, how)
		}
	}
}

func TestTheFirstFailureEndsAWorkflow(t *testing.T) {
	ended := func(phase landfallv1.Phase, message string) *tree.Node {
		return &tree.Node{Node: &landfallv1.Node{Phase: phase, Message: message}}
	}
	halt := &orchestratorv1.Halt{Cause: landfallv1.Cause_CAUSE_CANCELLED, Message: "halt"}
	for _, c := range []struct {
		run           *orchestratorv1.RunRecord
		root, handler *tree.Node
		want          string
	}{
		{&orchestratorv1.RunRecord{Ready: true, Halt: halt}, ended(status.Succeeded, ""), nil, ""},
		{&orchestratorv1.RunRecord{Ready: true}, ended(status.Succeeded, ""), ended(status.Failed, "handler"), "handler"},
		{&orchestratorv1.RunRecord{Ready: true}, ended(status.Errored, "root"), ended(status.Failed, "handler"), "root"},
		{&orchestratorv1.RunRecord{Ready: true, HandlerHalt: halt}, ended(status.Succeeded, ""), nil, "halt"},
		{&orchestratorv1.RunRecord{Interrupted: true, Halt: halt}, nil, nil, "halt"},
	} {
		if how := outcome.Workflow(c.run, c.root, c.handler); how.Message != c.want || (how == status.Success) != (c.want == "") {
			t.Errorf("got %v, want %q", how, c.want)
		}
	}
}
