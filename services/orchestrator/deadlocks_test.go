package orchestrator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func mutexes(names ...string) string {
	return "synchronization: {mutexes: [{name: " + strings.Join(names, "}, {name: ") + "}]}"
}

// nested runs a pod under one mutex, and then a second under another as well.
func nested(name, outer, inner string) string {
	return manifest("name: "+name, "", fmt.Sprintf(`{name: main, %s, steps: [[{name: first, template: pod}], [{name: second, template: inner}]]},
		{name: inner, %s, container: {image: sh, command: [sh]}}`, mutexes(outer), mutexes(inner)))
}

// search looks for deadlocks at once, as another replica might.
func (f *fixture) search() int {
	f.t.Helper()
	other := f.otherRunner()
	ended, err := other.Locks.BreakDeadlocks(f.t.Context(), other.Nesting)
	f.check(err)
	return ended
}

// wantVictim follows a workflow to its end, in which a deadlock must have ended a node.
func (f *fixture) wantVictim(workflow, node, words string) {
	f.t.Helper()
	_, nodes := f.await(workflow)
	if n := nodes[node]; n.GetPhase() != landfallv1.Phase_PHASE_ERROR || n.Cause != landfallv1.Cause_CAUSE_DEADLOCK || !strings.Contains(n.Message, words) {
		f.t.Fatalf("%s is %v", node, n)
	}
	for _, n := range nodes {
		if n.FinishedAt == nil {
			f.t.Errorf("%s is still open", n.Name)
		}
	}
}

func TestADeadlockThatIsInTheDatabaseAtTheStartEndsItsYoungestWaiter(t *testing.T) {
	f := newFixture(t)
	older := f.wantLaunchOf(f.submit(nested("older", "a", "b")))
	younger := f.wantLaunchOf(f.submit(nested("younger", "b", "a")))
	f.succeed(younger)
	if ended := f.search(); ended != 0 {
		t.Fatalf("%d were ended before the cycle closed", ended)
	}
	f.succeed(older)
	f.restart()
	f.wantVictim("younger", "younger[1].second", "Deadlock: this waiter needs the lock team/Mutex/a, which is held by older; "+
		"older[1].second needs the lock team/Mutex/b, which is held by younger.")
	f.succeed(f.launch())
	f.wantEnd("older", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestEveryItemThatNeedsItsWorkflowsOwnLockIsEndedInTheBackground(t *testing.T) {
	f := newFixture(t)
	f.submit(manifest("name: wf", mutex+",", `{name: main, steps: [[{name: each, template: inner, withSequence: {count: 30}}]]},
		{name: inner, `+mutex+`, container: {image: sh, command: [sh]}}`))
	f.wantVictim("wf", "wf[0].each(0:0)", "this waiter needs the lock team/Mutex/m, which is held by wf.")
}

func TestWhatAHolderWaitsFor(t *testing.T) {
	const templates = `, {name: locked, ` + mutex + `, container: {image: sh, command: [sh]}},
		{name: server, daemon: true, ` + mutex + `, container: {image: sh, command: [sh]}},
		{name: frame, ` + mutex + `, steps: [[{name: a, template: pod}]]}`
	const hook = `hooks: {up: {expression: "true", template: locked}}`
	for name, c := range map[string]struct {
		steps    string
		deadlock bool
	}{
		"not the step beside it":      {`[[{name: a, template: frame}, {name: b, template: locked}]]`, false},
		"not its own hook":            {`[[{name: a, template: frame, ` + hook + `}]]`, false},
		"not a daemon for its hook":   {`[[{name: a, template: server, ` + hook + `}]]`, false},
		"a daemon for the other step": {`[[{name: a, template: server}, {name: b, template: locked}]]`, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			workflow := f.submit(manifest("name: wf", "", `{name: main, steps: `+c.steps+`}`+templates))
			order := f.launch()
			f.search()
			if !c.deadlock {
				f.wantWaiting(workflow, "from the search")
				return
			}
			f.report(ending(order, landfallv1.Cause_CAUSE_EXIT_CODE))
			f.wantVictim("wf", "wf[0].b", "which is held by wf[0].a.")
		})
	}
}

func TestAWorkflowThatKeepsALockFromTheHolderThatItWaitsForIsEnded(t *testing.T) {
	f := newFixture(t)
	holder := f.submit(nested("holder", "a", "b"))
	first := f.wantLaunchOf(holder)
	f.submit(locked("urgent", mutexes("a", "b")+", priority: 5"))
	f.succeed(first)
	f.search()
	const words = "holder[1].second needs the lock team/Mutex/b, which is kept free for this waiter"
	if urgent := f.wantEnd("urgent", landfallv1.Phase_PHASE_ERROR); urgent.Cause != landfallv1.Cause_CAUSE_DEADLOCK || !strings.Contains(urgent.Message, words) {
		t.Errorf("got %v", urgent)
	}
	f.succeed(f.wantLaunchOf(holder))
	f.wantEnd("holder", landfallv1.Phase_PHASE_SUCCEEDED)
}

func TestAWaiterThatARetryHasReopenedEndsWithAllInsideIt(t *testing.T) {
	f := newFixture(t)
	f.submit(manifest("name: wf", mutexes("outer")+", arguments: {parameters: [{name: lock, value: other}]},",
		`{name: main, steps: [[{name: call, template: inner}]]},
		{name: inner, `+mutexes(`"{{workflow.parameters.lock}}"`)+`, steps: [[{name: work, template: pod}]]}`))
	f.report(ending(f.launch(), landfallv1.Cause_CAUSE_EXIT_CODE))
	retry := func(lock string) {
		_, err := f.RetryWorkflow(t.Context(), &landfallv1.RetryWorkflowRequest{
			Namespace: namespace, Name: "wf", Parameters: []*landfallv1.Parameter{{Name: "lock", Value: lock}},
		})
		f.check(err)
	}
	retry("outer")
	f.wantVictim("wf", "wf[0].call", "team/Mutex/outer")
	retry("other")
	f.succeed(f.launch())
	f.wantEnd("wf", landfallv1.Phase_PHASE_SUCCEEDED)
}

func (f *fixture) awaitedLocks(workflow *landfallv1.Workflow) []*landfallv1.AwaitedLock {
	f.t.Helper()
	response, err := orchestratorv1.NewLockServiceClient(f.conn).ListAwaitedLocks(f.t.Context(), &orchestratorv1.ListAwaitedLocksRequest{RunUid: workflow.Uid})
	f.check(err)
	return response.Locks
}

func TestAWaiterIsToldWhoIsInItsWay(t *testing.T) {
	f := newFixture(t)
	f.config.Parallelism = 5
	f.restart()
	f.wantLaunchOf(f.submit(manifest("name: step", "", `{name: main, steps: [[{name: a, template: inner}]]},
		{name: inner, `+mutexes("a")+`, container: {image: sh, command: [sh]}}`)))
	f.wantLaunchOf(f.submit(locked("deleted", mutexes("c"))))
	f.delete("deleted")
	f.submit(locked("earlier", mutexes("a", "b")))
	want := []*landfallv1.AwaitedLock{
		{Description: "the lock team/Mutex/a", Limit: 1, HolderCount: 1, Holders: []*landfallv1.LockUser{{Namespace: namespace, Name: "step[0].a"}}},
		{Description: "the lock team/Mutex/b", Limit: 1, KeptFor: []*landfallv1.LockUser{{Namespace: namespace, Name: "earlier"}}},
		{Description: "the lock team/Mutex/c", Limit: 1, HolderCount: 1, Holders: []*landfallv1.LockUser{{Namespace: namespace, Name: "deleted", Stopping: true}}},
	}
	if diff := cmp.Diff(want, f.awaitedLocks(f.submit(locked("waiter", mutexes("a", "b", "c")))), protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
}
