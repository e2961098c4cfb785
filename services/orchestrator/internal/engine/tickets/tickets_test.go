package tickets_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tickets"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree/treetest"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

func TestResolve(t *testing.T) {
	three := func(*orchestratorv1.Question) (string, error) { return "3", nil }
	for declared, want := range map[string]string{
		`mutexes: [{name: b}, {name: "{{x}}"}, {name: a}]`:                     locks.Mutex("team", "a") + "=1 " + locks.Mutex("team", "b") + "=1 ",
		`semaphores: [{configMapKeyRef: {name: c, key: k}}]`:                   locks.ConfigMap("team", "c", "k") + "=3 ",
		`semaphores: [{namespace: other, configMapKeyRef: {name: c, key: k}}]`: "",
	} {
		var wanted spec.Synchronization
		if err := yaml.UnmarshalStrict([]byte(declared), &wanted); err != nil {
			t.Fatal(err)
		}
		all, err := tickets.Resolve(&wanted, "team", expression.Strings{"x": "a"}, three)
		var got strings.Builder
		for _, lock := range all {
			fmt.Fprintf(&got, "%s=%d ", lock.Name, lock.GetLimit())
		}
		if got.String() != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %s, %v", declared, &got, err)
		}
	}
}

func TestAWorkflowThatMayWaitJoinsItsNamespacesQueue(t *testing.T) {
	if all := (tickets.Quotas{Namespace: "team"}).Add(nil); !tickets.New(&landfallv1.Workflow{}, nil, all).Granted {
		t.Errorf("with no limits, it waits for %v", all)
	}
	quotas := tickets.Quotas{Namespace: "team", InAll: 5}
	if all := quotas.Add(nil); len(all) != 2 || quotas.Wait(all).Message != tickets.Wait(all[1:]).Message {
		t.Errorf("it wants %v, and says %q", all, quotas.Wait(all).Message)
	}
}

func TestWhatRunsUnderATicket(t *testing.T) {
	run, nodes := treetest.New(t, `templates: [{name: main, dag: {tasks: [{name: waits}, {name: runs}]}}]`)
	run.Workflow.Retries = 1
	root := treetest.Add(nodes, nil, tree.DAG, "", "main")
	waits, runs := treetest.Add(nodes, root, tree.Pod, "waits", ""), treetest.Add(nodes, root, tree.Pod, "runs", "")
	for _, n := range []*tree.Node{root, waits} {
		n.Record.Ticket = tickets.New(run.Workflow, n.Node, []*orchestratorv1.Lock{{Name: "lock"}})
	}
	root.Record.Ticket.Granted, runs.Attempts = true, []*landfallv1.Attempt{{Id: "attempt"}}
	outer, inner := root.Record.Ticket.Number, waits.Record.Ticket.Number
	if tickets.SequenceOf(inner) != waits.Sequence || !tickets.Waits(waits.Record.Ticket, inner) || tickets.Waits(waits.Record.Ticket, waits.Sequence) {
		t.Errorf("the ticket %d is mistaken for another, or for one from before the retry", inner)
	}
	if got := tickets.Nesting(run, nodes, map[int64]bool{outer: true}); len(got) != 1 || !slices.Equal(got[inner], []int64{outer}) {
		t.Errorf("the nesting is %v", got)
	}
	got := tickets.DeferredReleases(run, nodes.Flush())
	if !slices.Equal(got, []tickets.DeferredRelease{{Ticket: outer, AttemptID: "attempt"}}) || !tickets.UnderLock(run, runs) {
		t.Errorf("the deferred releases are %v", got)
	}
}
