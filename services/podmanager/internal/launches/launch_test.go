package launches_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

var errFault = errors.New("injected fault")

func TestLaunchOpensTheAttemptAndThenCreatesItsPodWithNoTimer(t *testing.T) {
	w := newWorld(t)
	w.Timing.FirstRetry, w.Timing.LastRetry = never, never
	var heardFirst []string
	w.pods.beforeCreate = func() { heardFirst = w.collector.heard() }
	w.start().accept(launch("a"))
	stored := w.awaitDone("a")

	if !slices.Equal(heardFirst, []string{"open a [true]"}) {
		t.Errorf("before the pod was created, the collector heard %q", heardFirst)
	}
	if got := w.pods.last; got.Token == "" || got.Token != stored.Token || got.CollectorAddress != "collector:1" || got.CollectorReplica != "192.0.2.1:1" || stored.UID == "" {
		t.Errorf("the runtime got %+v for %+v", got, stored)
	}
}

func TestRepeatedLaunchNeverCreatesAPodAgain(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	r.accept(launch("a"), launch("a"))
	w.awaitDone("a")
	w.pods.vanish("a")
	r.accept(launch("a"), launch("b"))
	w.awaitDone("b")
	r.stop()
	if got := w.pods.names(); !slices.Equal(got, []string{"b"}) || w.awaitDone("a").Order != nil {
		t.Errorf("pods = %q", got)
	}
}

func TestOrderThatOvertakesItsLaunchLeavesNoPod(t *testing.T) {
	for name, first := range map[string]*podmanagerv1.Order{"stop": stop("a"), "release": release("a", true), "delete": deleteRun()} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.start()
			r.accept(first)
			other := launch("other")
			other.RunUid = "other"
			r.accept(launch("a"), other)
			w.awaitDone("other")
			r.stop()
			if stored, _ := w.Store.Launch(t.Context(), "a"); stored.Order != nil || !slices.Equal(w.pods.names(), []string{"other"}) {
				t.Errorf("launch = %+v, pods = %q", stored, w.pods.names())
			}
		})
	}
}

func TestStopReachesTheCollectorAfterAnOutage(t *testing.T) {
	w := newWorld(t)
	w.collector.with(func() { w.collector.down = true })
	w.start().accept(stop("a"))
	w.await("a refused call", w.collector.hasRefused)
	w.collector.with(func() { w.collector.down = false })
	w.awaitCall("cancel a CAUSE_DEADLINE")
}

func TestPodCreatedWhileAnotherReplicaEndsItsAttemptIsDeleted(t *testing.T) {
	for name, order := range map[string]*podmanagerv1.Order{"release": release("a", true), "delete": deleteRun()} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Timing.Sweep = soon
			creating, proceed := make(chan struct{}), make(chan struct{})
			w.pods.beforeCreate = func() {
				close(creating)
				<-proceed
			}
			w.start().accept(launch("a"))
			<-creating
			w.start().accept(order)
			w.await("the order", func() bool {
				stored, _ := w.Store.Launch(t.Context(), "a")
				return !stored.Pending
			})
			close(proceed)
			w.await("the deletion", func() bool { return w.pods.count("created") == 1 && len(w.pods.names()) == 0 })
		})
	}
}

func TestEndedAttemptGetsNoPod(t *testing.T) {
	w := newWorld(t)
	w.collector.with(func() { w.collector.ended = true })
	w.start().accept(launch("a"))
	if w.awaitDone("a"); w.pods.count("create") != 0 {
		t.Error("a pod was created")
	}
}

func TestLaunchThatCannotBeCarriedOutEndsItsAttempt(t *testing.T) {
	w := newWorld(t)
	w.pods.fail("create", &podruntime.Refusal{Cause: landfallv1.Cause_CAUSE_POD_REFUSED, Message: "denied \xff"})
	w.start().accept(launch("patch", "containers: 3"), launch("empty", "containers: [{name: main, command: null}]"), launch("denied"))
	w.awaitCall("cancel patch CAUSE_INVALID_SPEC")
	w.awaitCall("cancel empty CAUSE_COMMAND_NOT_STARTED")
	w.awaitCall("denied POD_STAGE_DEAD CAUSE_POD_REFUSED")
	if w.awaitDone("denied"); w.pods.count("create") != 1 {
		t.Errorf("%d calls to Create", w.pods.count("create"))
	}
}

func TestFullQuotaIsSentOnceAndWaitedOut(t *testing.T) {
	w := newWorld(t)
	w.pods.fail("create", errFault)
	w.start().accept(launch("a"))
	w.await("retries", func() bool { return w.pods.count("create") > 3 })
	w.pods.fail("create", nil)
	w.awaitPods("a")
	queued := slices.DeleteFunc(w.collector.heard(), func(call string) bool { return call != "a POD_STAGE_QUEUED" })
	if len(queued) != 1 {
		t.Errorf("the collector heard %q", w.collector.heard())
	}
}

func TestFailedLookUpShowsAsBlockedAndHoldsUpNoOtherLaunch(t *testing.T) {
	w := newWorld(t)
	answer := make(chan struct{})
	var err error
	w.EntryPoints.Registry, err = entrypoint.NewRegistry(entrypoint.Hosts{}, func(context.Context, *corev1.Pod) ([]corev1.Secret, error) {
		select {
		case <-answer:
		case <-t.Context().Done():
		}
		return nil, errFault
	})
	if err != nil {
		t.Fatal(err)
	}
	w.Timing.FirstRetry, w.Timing.LastRetry = never, never
	r := w.start()
	var orders []*podmanagerv1.Order
	for i := range 200 {
		orders = append(orders, launch(fmt.Sprint("slow", i), "containers: [{name: main, image: registry.invalid/app, command: null}]"))
	}
	r.accept(orders...)
	r.accept(launch("a"))
	w.awaitPods("a")
	close(answer)
	w.awaitCall("slow0 POD_STAGE_BLOCKED CAUSE_IMAGE")
}

func TestTakenNameGetsASuffixForGood(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	r.accept(launchNamed("first", "step"))
	w.awaitDone("first")
	r.accept(launchNamed("second", "step"))
	if stored := w.awaitDone("second"); !stored.Renamed || stored.Name != podspec.SecondName("step", stored.Token) || !strings.HasPrefix(stored.Name, "step-") {
		t.Errorf("launch = %+v", stored)
	}
}

func TestAnotherReplicaTakesOverAcceptedOrders(t *testing.T) {
	w := newWorld(t)
	w.Timing.Takeover, w.Timing.Sweep = soon, soon
	w.start()
	w.idle().accept(launch("a"), stop("b"))
	w.awaitPods("a")
	w.awaitDone("a")
	w.awaitCall("cancel b CAUSE_DEADLINE")
	w.idle().accept(deleteRun())
	w.awaitCall("forget run")
	w.awaitPods()
}

func TestAStopThatHoldsOnlyIfUnclaimedGivesWayToAnyOther(t *testing.T) {
	weak := func(attemptID string) *podmanagerv1.Order {
		order := stop(attemptID)
		order.GetStop().IfUnclaimed = true
		return order
	}
	w := newWorld(t)
	w.Timing.Takeover, w.Timing.Sweep = soon, soon
	for _, order := range []*podmanagerv1.Order{weak("a"), weak("b"), stop("b"), stop("c"), weak("c")} {
		w.idle().accept(order)
	}
	w.start()
	w.awaitCall("cancel a if unclaimed")
	w.awaitCall("cancel b CAUSE_DEADLINE")
	w.awaitCall("cancel c CAUSE_DEADLINE")
}

func TestPodCreatedJustBeforeACrashIsAdopted(t *testing.T) {
	w := newWorld(t)
	w.idle().accept(launch("a"))
	pod := w.pods.plant("a", "a")
	w.start()
	if stored := w.awaitDone("a"); stored.Ref != pod || w.pods.count("created") != 0 {
		t.Errorf("launch = %+v, want pod %+v", stored, pod)
	}
	w.awaitCall("a POD_STAGE_STARTING")
}

func TestReplicasThatAllDoTheSameWorkMakeOnePodEach(t *testing.T) {
	w := newWorld(t)
	w.Timing.Takeover, w.Timing.Sweep, w.Timing.Compare = 0, soon, 10*soon
	var orders []*podmanagerv1.Order
	for i := range 30 {
		orders = append(orders, launch(fmt.Sprint("a", i)))
	}
	for _, r := range []replica{w.start(), w.start(), w.start()} {
		r.accept(orders...)
	}
	for _, order := range orders {
		w.awaitDone(order.GetLaunch().GetAttemptId())
	}
	if created, deleted := w.pods.count("created"), w.pods.count("delete"); created != len(orders) || deleted != 0 {
		t.Errorf("%d pods created and %d deleted", created, deleted)
	}
}
