package orchestrator_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// locked is a workflow of one pod, with some fields of its spec.
func locked(name, fields string) string {
	return manifest("name: "+name, fields+",", `{name: main, container: {image: sh, command: [sh]}}`)
}

const mutex = "synchronization: {mutexes: [{name: m}]}"

func (f *fixture) wantLaunchOf(workflow *landfallv1.Workflow) *podmanagerv1.Order {
	f.t.Helper()
	order := f.launch()
	if order.RunUid != workflow.Uid {
		f.t.Fatalf("another workflow than %s was next", workflow.Name)
	}
	return order
}

// awaitLockWait returns once a workflow has joined its locks' queues.
func (f *fixture) awaitLockWait(workflow *landfallv1.Workflow) {
	f.t.Helper()
	stream, err := f.WatchWorkflow(f.t.Context(), &landfallv1.WatchWorkflowRequest{Namespace: workflow.Namespace, Name: workflow.Name})
	f.check(err)
	for reason := landfallv1.WaitReason(0); reason != landfallv1.WaitReason_WAIT_REASON_LOCK; {
		update, err := stream.Recv()
		f.check(err)
		reason = update.Workflow.Wait.GetReason()
	}
}

func TestALockGoesByPriorityAndThenByAge(t *testing.T) {
	f := newFixture(t)
	running := f.wantLaunchOf(f.submit(locked("holder", mutex)))
	older, newer, urgent := f.submit(locked("older", mutex)), f.submit(locked("newer", mutex)), f.submit(locked("urgent", mutex+", priority: 5"))
	if older.Phase != landfallv1.Phase_PHASE_PENDING || !strings.Contains(older.Message, "team/Mutex/m") {
		t.Errorf("a waiter is %v: %s", older.Phase, older.Message)
	}
	for _, next := range []*landfallv1.Workflow{urgent, older, newer} {
		f.succeed(running)
		running = f.wantLaunchOf(next)
	}
}

func TestHoweverAHolderEndsTheNextGetsTheLock(t *testing.T) {
	endings := map[string]func(*fixture, *podmanagerv1.Order){
		"its pod is lost": func(f *fixture, order *podmanagerv1.Order) { f.report(ending(order, landfallv1.Cause_CAUSE_NODE_LOST)) },
		"it is deleted": func(f *fixture, order *podmanagerv1.Order) {
			f.delete("holder")
			f.report(ending(order, landfallv1.Cause_CAUSE_CANCELLED))
		},
		"it is terminated after a restart": func(f *fixture, order *podmanagerv1.Order) {
			f.restart()
			_, err := f.TerminateWorkflow(f.t.Context(), &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "holder"})
			f.check(err)
			f.report(ending(order, landfallv1.Cause_CAUSE_CANCELLED))
		},
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			holder := f.wantLaunchOf(f.submit(manifest("name: holder", "", `{name: main, `+mutex+`, container: {image: sh, command: [sh]}}`)))
			waiter := f.submit(locked("waiter", mutex))
			end(f, holder)
			f.wantLaunchOf(waiter)
		})
	}
}

func TestAWaiterCanBeTerminatedAndUsesNoPlaceAmongParallelWorkflows(t *testing.T) {
	f := newFixture(t)
	f.config.Parallelism = 2
	f.restart()
	holder := f.wantLaunchOf(f.submit(locked("holder", mutex)))
	f.submit(locked("doomed", mutex))
	waiter := f.submit(locked("waiter", mutex))
	free := f.wantLaunchOf(f.submit(locked("free", "priority: 0")))
	last := f.submit(locked("last", "priority: 0"))
	_, err := f.TerminateWorkflow(t.Context(), &landfallv1.TerminateWorkflowRequest{Namespace: namespace, Name: "doomed"})
	f.check(err)
	f.wantEnd("doomed", landfallv1.Phase_PHASE_FAILED)
	f.succeed(free)
	f.wantLaunchOf(last)
	f.succeed(holder)
	f.wantLaunchOf(waiter)
}

func TestAQueuedWorkflowKeepsNoLockFromOneThatRuns(t *testing.T) {
	f := newFixture(t)
	f.config.NamespaceParallelism = 1
	f.restart()
	running := f.submit(manifest("name: running", "", `{name: main, steps: [[{name: a, template: pod}], [{name: b, template: locked}]]},
		{name: locked, `+mutex+`, container: {image: sh, command: [sh]}}`))
	first := f.wantLaunchOf(running)
	queued := f.submit(locked("queued", mutex+", priority: 9"))
	f.succeed(first)
	f.succeed(f.wantLaunchOf(running))
	f.wantLaunchOf(queued)
}

func TestATicketForTwoLocksIsNotOvertaken(t *testing.T) {
	f := newFixture(t)
	holder := f.wantLaunchOf(f.submit(locked("holder", mutex)))
	both := f.submit(locked("both", "synchronization: {mutexes: [{name: m}, {name: other}]}"))
	late := f.submit(locked("late", "synchronization: {mutexes: [{name: other}]}"))
	f.succeed(holder)
	f.succeed(f.wantLaunchOf(both))
	f.wantLaunchOf(late)
}

func TestASemaphoreFollowsItsConfigMap(t *testing.T) {
	const semaphore = "synchronization: {semaphores: [{configMapKeyRef: {name: limits, key: size}}]}"
	f := newFixture(t)
	f.submit(locked("early", semaphore))
	if workflow := f.wantEnd("early", landfallv1.Phase_PHASE_ERROR); !strings.Contains(workflow.Message, "no ConfigMap limits") {
		t.Errorf("the message is %q", workflow.Message)
	}
	f.pods.configMaps.Store("limits/size", "1")
	f.wantLaunchOf(f.submit(locked("first", semaphore)))
	second := f.submit(locked("second", semaphore))
	f.awaitLockWait(second)
	f.pods.configMaps.Store("limits/size", "2")
	f.check(f.otherRunner().Locks.RefreshLimits(t.Context()))
	f.wantLaunchOf(second)
}

func TestASemaphoreInTheDatabase(t *testing.T) {
	f := newFixture(t)
	semaphores := landfallv1.NewSemaphoreServiceClient(f.conn)
	set := func(limit int32) *landfallv1.Semaphore {
		response, err := semaphores.SetSemaphore(t.Context(), &landfallv1.SetSemaphoreRequest{Namespace: namespace, Key: "gpu", Limit: limit})
		f.check(err)
		return response.Semaphore
	}
	remove := func() error {
		_, err := semaphores.DeleteSemaphore(t.Context(), &landfallv1.DeleteSemaphoreRequest{Namespace: namespace, Key: "gpu"})
		return err
	}
	set(0)
	workflow := f.submit(locked("waiter", "synchronization: {semaphores: [{database: {key: gpu}}]}"))
	f.awaitLockWait(workflow)
	f.wantCode(remove(), codes.FailedPrecondition)
	if got := set(3); got.Limit != 3 || got.Holders != 1 || got.Waiters != 0 {
		t.Errorf("got %v", got)
	}
	f.succeed(f.wantLaunchOf(workflow))
	f.check(remove())
	f.wantCode(remove(), codes.NotFound)
}
