package launches_test

import (
	"context"
	"testing"

	"google.golang.org/protobuf/types/known/durationpb"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// CheckPod knows only the pod of the attempt "a" as shared.
func (c *recordingCollector) CheckPod(_ context.Context, r *collectorv1.CheckPodRequest) (answer *collectorv1.CheckPodResponse, _ error) {
	if r.GetAttemptId() != "a" {
		return &collectorv1.CheckPodResponse{LastAttemptId: r.GetAttemptId()}, nil
	}
	c.with(func() { answer, c.checks = c.check, c.checks+1 })
	return answer, nil
}

func (w *world) answer(check *collectorv1.CheckPodResponse) {
	w.collector.with(func() { w.collector.check = check })
}

func (w *world) awaitChecks() {
	w.t.Helper()
	count := func() (n int) {
		w.collector.with(func() { n = w.collector.checks })
		return n
	}
	before := count()
	w.await("questions about the pod", func() bool { return count() > before+2 })
}

func sharedLaunch(attemptID string) *podmanagerv1.Order {
	order := launch(attemptID)
	order.GetLaunch().ReusePod = true
	return order
}

func releaseForGood(attemptID string) *podmanagerv1.Order {
	order := release(attemptID, false)
	order.GetRelease().Deletion = &podmanagerv1.PodDeletion{Delay: durationpb.New(0)}
	return order
}

// withSharedPod returns a replica that has made a pod for "a", to which "b" has gone.
func withSharedPod(t *testing.T) (*world, replica) {
	w := newWorld(t)
	w.Timing.CheckShared, w.Timing.Sweep, w.Timing.Compare = soon, soon, soon
	w.answer(&collectorv1.CheckPodResponse{Needed: true, Started: true})
	r := w.start()
	r.accept(sharedLaunch("a"))
	w.awaitChecks()
	w.collector.with(func() { w.collector.elsewhere = true })
	r.accept(sharedLaunch("b"))
	if w.awaitDone("b"); w.pods.count("created") != 1 || !w.pods.last.Shared {
		t.Fatalf("%d pods were made, the last as %+v", w.pods.count("created"), w.pods.last)
	}
	return w, r
}

func TestSharedPodOutlivesItsOwnAttemptAndIsStillWatched(t *testing.T) {
	w, r := withSharedPod(t)
	r.accept(release("a", true))
	if w.awaitChecks(); w.pods.count("delete") > 0 {
		t.Fatal("a pod that is needed was deleted")
	}
	r.stop()
	w.pods.vanish("a")
	w.start()
	w.awaitCall("a POD_STAGE_DEAD CAUSE_POD_DELETED")
}

func TestSharedPodGoesTheWayOfItsLastAttempt(t *testing.T) {
	w, r := withSharedPod(t)
	r.accept(releaseForGood("a"))
	w.pods.announce("a", dead)
	w.answer(&collectorv1.CheckPodResponse{Started: true, LastAttemptId: "b"})
	w.awaitDone("a")
	r.accept(release("b", false))
	w.await("the pod to be kept", func() bool { return w.pods.count("keep") > 0 })
	if w.awaitDone("a"); w.pods.count("delete") > 0 {
		t.Fatal("the pod was deleted as its first attempt's")
	}
	r.accept(releaseForGood("b"))
	w.awaitPods()
}

func TestPodThatWasNeverNeededIsDeletedWhileItsAttemptRunsElsewhere(t *testing.T) {
	w, _ := withSharedPod(t)
	w.answer(&collectorv1.CheckPodResponse{})
	w.awaitPods()
}

func TestSharedPodThatWasNeverRecordedAndHasGoneIsReported(t *testing.T) {
	w := newWorld(t)
	w.answer(&collectorv1.CheckPodResponse{Needed: true, Started: true})
	w.idle().accept(sharedLaunch("a"))
	w.start().accept(release("a", false))
	w.awaitCall("a POD_STAGE_DEAD CAUSE_POD_DELETED")
}

func TestPodThatIsPostponedIsCreatedOnlyWhenTheCollectorSays(t *testing.T) {
	w := newWorld(t)
	w.answer(&collectorv1.CheckPodResponse{Needed: true})
	w.collector.postponed = 2
	w.pods.beforeCreate = func() {
		if heard := w.collector.heard(); len(heard) != 3 {
			t.Errorf("the pod was created after %q", heard)
		}
	}
	w.start().accept(sharedLaunch("a"))
	w.awaitPods("a")
}

// A run whose reconciliation has panicked sends both orders at once. No deletion of a pod stands in for the stop here.
func TestStopThatComesWithItsReleaseStillEndsAnAttemptInASharedPod(t *testing.T) {
	for name, attemptID := range map[string]string{"its own": "a", "another's": "b"} {
		t.Run(name, func(t *testing.T) {
			w, r := withSharedPod(t)
			r.accept(stop(attemptID), release(attemptID, false))
			w.awaitCall("cancel " + attemptID + " CAUSE_DEADLINE")
		})
	}
	t.Run("having left its own", func(t *testing.T) {
		w, r := withSharedPod(t)
		w.answer(&collectorv1.CheckPodResponse{Started: true, LastAttemptId: "b"})
		w.awaitDone("a")
		r.accept(stop("a"), release("a", false))
		w.awaitCall("cancel a CAUSE_DEADLINE")
	})
}
