package retryplan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/retryplan"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
)

func describe(plan *retryplan.Plan) string {
	var removed, reopened []string
	for n := range plan.Removed {
		removed = append(removed, n.DisplayName)
	}
	slices.Sort(removed)
	for _, r := range plan.Reopened {
		if reopened = append(reopened, r.Node.DisplayName); r.HooksOnly {
			reopened = append(reopened, "(hooks)")
		}
	}
	return fmt.Sprintf("remove %s, reopen %s", removed, reopened)
}

func TestInADAGWhatFollowsAnUnhandledFailureRunsAgain(t *testing.T) {
	_, nodes := treetest.New(t, `templates: [{name: main, dag: {tasks: [{name: ok}, {name: after-ok, depends: ok},
  {name: bad}, {name: after-bad, depends: bad}, {name: handled}, {name: handler, depends: handled.Failed}]}}]`)
	root := treetest.Add(nodes, nil, tree.DAG, "", "main")
	for i, phase := range []landfallv1.Phase{status.Succeeded, status.Succeeded, status.Failed, status.Omitted, status.Failed, status.Succeeded} {
		task := root.IndexedTemplate().Graph().Task(root.Template().DAG.Tasks[i].Name)
		treetest.Settle(nodes.Add(root.TaskPosition(task), tree.Pod, int64(i+2)), phase)
	}
	treetest.Settle(root, status.Failed)
	if got := describe(retryplan.New(nodes, nil, false)); got != "remove [after-bad bad], reopen [wf]" {
		t.Error(got)
	}
	selector, _ := nodeselector.Parse("displayName=ok")
	if got := describe(retryplan.New(nodes, &selector, false)); got != "remove [after-bad after-ok bad ok], reopen [wf]" {
		t.Error(got)
	}
}

func TestInStepsDaemonsAndLaterGroupsRunAgain(t *testing.T) {
	for _, c := range []struct {
		daemon, halted bool
		want           string
	}{
		{want: "remove [1.c], reopen [wf 1]"},
		{halted: true, want: "remove [1.c], reopen [wf 1 1.b (hooks)]"},
		{daemon: true, want: "remove [0.a 1 1.b 1.c], reopen [wf 0]"},
	} {
		_, nodes := treetest.New(t, `templates: [{name: main, steps: [[{name: a}], [{name: b, onExit: main}, {name: c}]]}]`)
		root := treetest.Add(nodes, nil, tree.Steps, "", "main")
		first, second := treetest.Add(nodes, root, tree.StepGroup, "", ""), treetest.Add(nodes, root, tree.StepGroup, "", "")
		treetest.Settle(treetest.Add(nodes, first, tree.Pod, "a", ""), status.Succeeded).Record.Passed = c.daemon
		treetest.Settle(treetest.Add(nodes, second, tree.Pod, "b", ""), status.Succeeded)
		treetest.Settle(treetest.Add(nodes, second, tree.Pod, "c", ""), status.Failed)
		treetest.Settle(first, status.Succeeded)
		treetest.Settle(second, status.Failed)
		treetest.Settle(root, status.Failed)
		if got := describe(retryplan.New(nodes, nil, c.halted)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
