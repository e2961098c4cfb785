package tree_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
)

const diamond = `templates: [{name: main, dag: {tasks: [{name: a}, {name: b, continueOn: {failed: true}}, {name: c, dependencies: [a, b]}]}}]`

func newDAG(t *testing.T) (nodes *tree.Tree, root, a, b *tree.Node) {
	_, nodes = treetest.New(t, diamond)
	root = treetest.Add(nodes, nil, tree.DAG, "", "main")
	return nodes, root, treetest.Add(nodes, root, tree.Pod, "a", ""), treetest.Add(nodes, root, tree.Pod, "b", "")
}

func woken(nodes *tree.Tree) (names []string) {
	for nodes.HasWoken() {
		names = append(names, nodes.NextWoken().DisplayName)
	}
	return names
}

func TestARestoredTreeHasTheSameIndexes(t *testing.T) {
	nodes, _, a, b := newDAG(t)
	a.Attempts = []*landfallv1.Attempt{{Id: "attempt"}}
	a.SetTimer(treetest.Now)
	treetest.Settle(b, status.Succeeded)
	records := nodes.Flush()
	slices.Reverse(records)
	_, restored := treetest.New(t, diamond)
	restored.Restore(records)
	for _, nodes := range []*tree.Tree{nodes, restored} {
		got := fmt.Sprint(nodes.BusyPods, nodes.Root.Steps.Active, nodes.Progress().Done, nodes.Progress().Total, nodes.WithAttempt("attempt").Id == a.Id)
		if got != "1 1 1 2 true" || !nodes.NextTimer().Equal(treetest.Now) || len(nodes.Flush()) > 0 {
			t.Errorf("got %s, and a timer at %v", got, nodes.NextTimer())
		}
	}
}

func TestSettlingMovesTheFrontierAndKeepsTheFirstFailure(t *testing.T) {
	_, root, a, b := newDAG(t)
	frontier := root.Frontier()
	treetest.Settle(b, status.Failed)
	if len(frontier.Ready) != 2 || root.Steps.FirstFailure != nil || !root.HasOpenMembers() {
		t.Errorf("after a tolerated failure, %d tasks are ready, and %v has failed", len(frontier.Ready), root.Steps.FirstFailure)
	}
	treetest.Settle(a, status.Errored)
	if len(frontier.Ready) != 3 || root.Steps.FirstFailure != a {
		t.Errorf("%d tasks are ready, and %v has failed", len(frontier.Ready), root.Steps.FirstFailure)
	}
}

func TestOnlyANodesLastTimerFiresAndInOrderOfCreation(t *testing.T) {
	nodes, root, a, b := newDAG(t)
	b.SetTimer(treetest.Now)
	root.SetTimer(treetest.Now)
	a.SetTimer(treetest.Now.Add(time.Second))
	root.SetTimer(treetest.Now.Add(time.Hour))
	nodes.WakeDue(treetest.Now.Add(time.Minute))
	if got := woken(nodes); !slices.Equal(got, []string{"a", "b"}) || !nodes.NextTimer().Equal(treetest.Now.Add(time.Hour)) {
		t.Errorf("woke %v, and the next timer is at %v", got, nodes.NextTimer())
	}
}

func TestAQueueSkipsNodesThatHaveGoneOn(t *testing.T) {
	nodes, root, a, b := newDAG(t)
	for _, n := range []*tree.Node{b, a, a, root} {
		n.Hold(tree.RunLimit, &landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_PARALLELISM})
	}
	b.WaitFor(&landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_LAUNCH})
	for _, want := range []string{"a", "wf", ""} {
		if nodes.WakeFirstHeld(); strings.Join(woken(nodes), " ") != want {
			t.Errorf("want %q woken", want)
		}
	}
}

func TestANodeIsStrandedUnlessSomethingWillWakeIt(t *testing.T) {
	_, root, a, _ := newDAG(t)
	root.WaitForMembers()
	a.WaitFor(&landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_BACKOFF})
	if root.Stranded() || !a.Stranded() {
		t.Errorf("the DAG is stranded: %t, and a wait with no timer: %t", root.Stranded(), a.Stranded())
	}
	if a.SetTimer(treetest.Now); a.Stranded() {
		t.Error("a node with a timer is stranded")
	}
}

func TestNames(t *testing.T) {
	nodes, _, a, _ := newDAG(t)
	if id := nodes.FreeID(a.Name); id != a.Id+"-2" {
		t.Errorf("the ID after %s is %s", a.Id, id)
	}
	if name := tree.PodName(&landfallv1.Workflow{Name: "wf", Retries: 2}, "wf-123", "Build", 1); name != "wf-build-123-m2-r1" {
		t.Errorf("the pod is %s", name)
	}
	if at := nodes.Hooks(a).Position(spec.ExitHook); at.Name != "wf.a.onExit" || !at.InHandler || at.Boundary != nodes.Root {
		t.Errorf("the exit hook goes to %+v", at)
	}
}
