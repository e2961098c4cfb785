package launches_test

import (
	"slices"
	"testing"
)

// withPod returns a replica that has launched the attempt "a".
func (w *world) withPod() replica {
	r := w.start()
	r.accept(launch("a"))
	w.awaitDone("a")
	return r
}

func TestOnlyChangesAreSentAndNoneAfterRelease(t *testing.T) {
	w := newWorld(t)
	w.Timing.Compare = soon
	r := w.withPod()
	w.awaitCall("a POD_STAGE_STARTING")
	w.awaitComparisons()
	w.pods.announce("a", running)
	w.awaitCall("a POD_STAGE_RUNNING")
	w.awaitComparisons()
	if got, want := w.collector.heard(), []string{"open a [true]", "a POD_STAGE_STARTING", "a POD_STAGE_RUNNING"}; !slices.Equal(got, want) {
		t.Errorf("the collector heard %q, want %q", got, want)
	}
	r.accept(release("a", false))
	w.pods.announce("a", dead)
	w.awaitDone("a")
	if w.awaitComparisons(); slices.Contains(w.collector.heard(), "a POD_STAGE_DEAD") {
		t.Error("the collector heard of a released pod")
	}
}

func TestObservationIsResentUntilAcknowledged(t *testing.T) {
	w := newWorld(t)
	w.withPod()
	w.collector.with(func() { w.collector.down = true })
	w.pods.announce("a", dead)
	w.await("a refused call", w.collector.hasRefused)
	w.collector.with(func() { w.collector.down = false })
	w.awaitCall("a POD_STAGE_DEAD")
}

func TestPodThatVanishesUnwatchedEndsItsAttempt(t *testing.T) {
	w := newWorld(t)
	w.Timing.Compare = soon
	w.withPod()
	w.pods.vanish("a")
	w.awaitCall("a POD_STAGE_DEAD CAUSE_POD_DELETED")
}

func TestPodDeletedWhileDownEndsItsAttemptAtStart(t *testing.T) {
	w := newWorld(t)
	w.withPod().stop()
	w.pods.vanish("a")
	w.start()
	w.awaitCall("a POD_STAGE_DEAD CAUSE_POD_DELETED")
}

func TestPodDeletedJustBeforeTheWatchBeginsEndsItsAttempt(t *testing.T) {
	w := newWorld(t)
	w.withPod().stop()
	before := w.pods.count("list")
	w.start()
	w.await("the first comparison", func() bool { return w.pods.count("list") > before })
	w.pods.vanish("a")
	w.pods.beginWatch()
	w.awaitCall("a POD_STAGE_DEAD CAUSE_POD_DELETED")
}

func TestPodThatAListMissesIsNotTakenForGone(t *testing.T) {
	w := newWorld(t)
	w.Timing.Compare = soon
	w.pods.fail("stale list", errFault)
	w.withPod()
	w.awaitCall("a POD_STAGE_STARTING")
	if w.awaitComparisons(); slices.Contains(w.collector.heard(), "a POD_STAGE_DEAD CAUSE_POD_DELETED") {
		t.Error("a live pod was reported as deleted")
	}
}

func TestDuplicatePodIsRemovedUnheard(t *testing.T) {
	w := newWorld(t)
	w.Timing.Compare = soon
	w.withPod()
	w.pods.fail("delete", errFault)
	w.pods.plant("a", "duplicate")
	w.pods.announce("duplicate", dead)
	w.await("retries", func() bool { return w.pods.count("delete") > 4 })
	w.pods.fail("delete", nil)
	if w.awaitPods("a"); slices.Contains(w.collector.heard(), "a POD_STAGE_DEAD") {
		t.Error("the duplicate's death was taken for the attempt's")
	}
}

func TestReleasedPodThatFinishesIsKept(t *testing.T) {
	w := newWorld(t)
	w.withPod().accept(release("a", false))
	w.await("the first look", func() bool { return w.pods.count("get") > 0 })
	w.pods.announce("a", dead)
	if w.awaitDone("a"); w.pods.count("keep") != 1 || w.pods.count("delete") != 0 {
		t.Errorf("%d calls to Keep and %d to Delete", w.pods.count("keep"), w.pods.count("delete"))
	}
}

func TestReleasedPodThatGoesOnIsDeleted(t *testing.T) {
	t.Run("after lingering", func(t *testing.T) {
		w := newWorld(t)
		w.Timing.Linger = 4 * soon
		w.withPod().accept(release("a", false))
		w.awaitPods()
	})
	t.Run("at once if abandoned", func(t *testing.T) {
		w := newWorld(t)
		w.withPod().accept(release("a", true))
		w.awaitPods()
	})
}

func TestPodThatStillSeemsBlockedAfterItsCommandIsKept(t *testing.T) {
	w := newWorld(t)
	r := w.withPod()
	w.pods.announce("a", blocked)
	looks := w.pods.count("get")
	r.accept(release("a", false))
	w.await("a look at the pod", func() bool { return w.pods.count("get") > looks })
	w.pods.announce("a", dead)
	w.await("the pod to be kept or deleted", func() bool { return w.pods.count("keep")+w.pods.count("delete") > 0 })
	if w.pods.count("delete") > 0 {
		t.Error("it was deleted")
	}
}

func TestDeleteRunCancelsForgetsAndOutwaitsAnUndeletablePod(t *testing.T) {
	w := newWorld(t)
	r := w.withPod()
	w.pods.fail("delete", errFault)
	r.accept(deleteRun())
	w.awaitCall("forget run")
	heard := w.collector.heard()
	if i := slices.Index(heard, "cancel a CAUSE_CANCELLED"); i < 0 || i > slices.Index(heard, "forget run") {
		t.Errorf("the collector heard %q", heard)
	}
	w.await("the launch's removal", func() bool {
		left, err := w.Store.LaunchesOf(t.Context(), "run")
		return err == nil && len(left) == 0
	})
	r.stop()
	w.pods.fail("delete", nil)
	w.start()
	w.awaitPods()
}
