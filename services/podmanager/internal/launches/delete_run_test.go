package launches_test

import (
	"slices"
	"testing"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// The orchestrator frees a deleted run's locks when it hears of these endings, and a forgotten run has none.
func TestAnAwaitedAttemptIsCancelledBeforeItsRunIsForgotten(t *testing.T) {
	for name, before := range map[string][]*podmanagerv1.Order{
		"its launch has yet to come": nil,
		"it was released":            {launch("a"), release("a", false)},
	} {
		t.Run(name, func(t *testing.T) {
			w, order := newWorld(t), deleteRun()
			order.GetDeleteRun().AwaitedAttemptIds = []string{"a"}
			w.start().accept(append(before, order)...)
			w.awaitCall("forget run")
			heard := w.collector.heard()
			if i := slices.Index(heard, "cancel a CAUSE_CANCELLED"); i < 0 || i > slices.Index(heard, "forget run") {
				t.Errorf("the collector heard %q", heard)
			}
		})
	}
}

func TestARunIsNotForgottenWhileAnAwaitedAttemptWaitsForItsInitContainer(t *testing.T) {
	w, order := newWorld(t), deleteRun()
	order.GetDeleteRun().AwaitedAttemptIds = []string{"a"}
	w.collector.with(func() { w.collector.initializing = true })
	w.withPod().accept(order)
	w.await("several deletions", func() bool { return w.pods.count("delete") > 4 })
	if heard := w.collector.heard(); slices.Contains(heard, "forget run") {
		t.Errorf("the collector heard %q", heard)
	}
	w.collector.with(func() { w.collector.initializing = false })
	w.awaitCall("forget run")
}
