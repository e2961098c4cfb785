package orchestrator_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// breakDown makes a workflow's next reconciliation panic, and starts one.
func (f *fixture) breakDown(order *podmanagerv1.Order) {
	f.t.Helper()
	f.removeTemplates(order.RunUid)
	f.succeed(order)
	if workflow := f.wantEnd("holder", landfallv1.Phase_PHASE_ERROR); workflow.Cause != landfallv1.Cause_CAUSE_INTERNAL {
		f.t.Fatalf("got %v", workflow)
	}
}

func (f *fixture) wantWaiting(workflow *landfallv1.Workflow, when string) {
	f.t.Helper()
	if len(f.awaitedLocks(workflow)) == 0 {
		f.t.Fatalf("%s got its locks %s", workflow.Name, when)
	}
}

func TestALockOutlastsItsHolderUntilAllOfItsCommandsHaveEnded(t *testing.T) {
	const three = `steps: [[{name: each, template: pod, withSequence: {count: 3}}]]`
	holders := map[string]string{
		"a workflow": manifest("name: holder", mutex+",", `{name: main, `+three+`}`),
		"a template": manifest("name: holder", "", `{name: main, `+mutex+`, `+three+`}`),
	}
	// Each way also reports the end of one of the three.
	ways := map[string]func(*fixture, *podmanagerv1.Order){
		"deleted": func(f *fixture, order *podmanagerv1.Order) {
			f.delete("holder")
			f.succeed(order)
		},
		"terminated": func(f *fixture, order *podmanagerv1.Order) {
			_, err := f.TerminateWorkflow(f.t.Context(), &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "holder"})
			f.check(err)
			f.succeed(order)
		},
		"abandoned": (*fixture).breakDown,
		"abandoned and deleted": func(f *fixture, order *podmanagerv1.Order) {
			f.breakDown(order)
			f.delete("holder")
		},
	}
	for holder, document := range holders {
		for way, goEarly := range ways {
			t.Run(holder+" that is "+way, func(t *testing.T) {
				f := newFixture(t)
				f.submit(document)
				first, second, third := f.launch(), f.launch(), f.launch()
				waiter := f.submit(locked("waiter", mutex))
				goEarly(f, first)
				f.restart()
				for range 2 { // A report may come twice.
					f.report(ending(second, landfallv1.Cause_CAUSE_CANCELLED))
				}
				f.wantWaiting(waiter, "while a command ran")
				f.report(ending(third, landfallv1.Cause_CAUSE_NODE_LOST))
				f.succeed(f.wantLaunchOf(waiter))
				f.wantEmptyBoard()
			})
		}
	}
}

func (f *fixture) wantEmptyBoard() {
	f.t.Helper()
	rows, err := database.Column[int](f.db.Read(f.t.Context()).Get(
		`SELECT (SELECT COUNT(*) FROM orchestrator_holds) + (SELECT COUNT(*) FROM orchestrator_tickets) + (SELECT COUNT(*) FROM orchestrator_locks)`))
	if f.check(err); rows > 0 {
		f.t.Errorf("%d rows are left", rows)
	}
}

func TestADeletedWorkflowKeepsEachLockForItsOwnCommandsAlone(t *testing.T) {
	f := newFixture(t)
	f.submit(manifest("name: holder", "", `{name: main, steps: [[{name: a, template: idle}, {name: b, template: busy}, {name: c, template: pod}]]},
		{name: idle, `+mutexes("idle")+`, suspend: {}}, {name: busy, `+mutexes("busy")+`, container: {image: sh, command: [sh]}}`))
	busy, other := f.launch(), f.launch()
	if !bytes.Contains(busy.GetLaunch().Pod, []byte("holder-busy")) {
		busy = other
	}
	forIdle, forBusy := f.submit(locked("for-idle", mutexes("idle"))), f.submit(locked("for-busy", mutexes("busy")))
	f.delete("holder")
	f.wantLaunchOf(forIdle)
	f.wantWaiting(forBusy, "while the command ran")
	if awaited, _ := f.pods.awaited.Load(receive(t, f.pods.deleted)); !cmp.Equal(awaited, []string{busy.GetLaunch().AttemptId}) {
		t.Errorf("the pod-manager was told that %q are awaited", awaited)
	}
	f.succeed(busy)
	f.wantLaunchOf(forBusy)
}
