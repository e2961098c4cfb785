package launches_test

import (
	"slices"
	"testing"
)

func TestClaimedAttemptWhosePodWasNeverRecordedGetsNoSecondOne(t *testing.T) {
	const deleted = "POD_STAGE_DEAD CAUSE_POD_DELETED"
	w := newWorld(t)
	w.collector.with(func() { w.collector.claimed = true })
	r := w.start()
	w.await("the first comparison", func() bool { return w.pods.count("list") > 0 })
	pod := w.pods.plant("alive", "alive")
	r.accept(launch("alive"), launch("gone"))

	w.awaitCall("gone " + deleted)
	if stored := w.awaitDone("alive"); stored.Ref != pod || slices.Contains(w.collector.heard(), "alive "+deleted) {
		t.Errorf("launch = %+v, want pod %+v; the collector heard %q", stored, pod, w.collector.heard())
	}
	if created := w.pods.count("created"); created != 0 {
		t.Errorf("%d pods were created", created)
	}
}
