package launches_test

import (
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// restoredAfter runs a launch, and returns a replica whose database dates from before that.
func (w *world) restoredAfter(attemptID string) replica {
	w.t.Helper()
	w.Timing.Compare = soon
	r := w.start()
	r.accept(launch(attemptID))
	w.awaitDone(attemptID)
	r.stop()
	var err error
	if w.Store, err = store.Open(w.t.Context(), databasetest.New(w.t)); err != nil {
		w.t.Fatal(err)
	}
	return w.start()
}

func TestUnknownPodStaysUntilItsRunIsDeleted(t *testing.T) {
	w := newWorld(t)
	r := w.restoredAfter("later")
	// A duplicate's removal shows that a comparison has been acted on.
	r.accept(launch("a"))
	w.awaitDone("a")
	w.pods.plant("a", "duplicate")
	w.awaitComparisons()
	w.awaitPods("a", "later")

	r.accept(deleteRun())
	w.awaitPods()
}

func TestPodThatAnotherCopyMadeForTheSameAttemptIsNeitherAdoptedNorDeleted(t *testing.T) {
	w := newWorld(t)
	r := w.restoredAfter("a")
	r.accept(launch("a"))
	if own := w.awaitDone("a"); own.Name == "a" {
		t.Error("it was adopted")
	}
	w.awaitComparisons()
	r.accept(release("a", true))
	w.awaitDone("a")
	w.awaitPods("a")
}

// A restart may come between the end of a run's removal and that of its pods.
func TestUnlabelledPodOfADeletedRunIsRemoved(t *testing.T) {
	w, order := newWorld(t), deleteRun()
	w.Timing.Compare = soon
	w.start().accept(order)
	w.awaitCall("forget run")
	w.pods.plant(order.RunUid+"-12-0", "released")
	w.pods.plant("other-"+order.RunUid+"-12-0", "unknown")
	w.awaitComparisons()
	w.awaitPods("unknown")
}
