package launches_test

import (
	"slices"
	"testing"
)

func TestStartingPodQueuesWhileItsRuntimeIsAway(t *testing.T) {
	const starts, queues = "a POD_STAGE_STARTING", "a POD_STAGE_QUEUED"
	w := newWorld(t)
	w.Timing.Compare = soon
	w.withPod()
	w.awaitCall(starts)

	w.pods.fail("list", errFault)
	before := w.pods.count("list")
	w.await("lists to fail", func() bool { return w.pods.count("list") > before+8 })
	if slices.Contains(w.collector.heard(), queues) {
		t.Fatal("a pod that can still be seen lost its deadline")
	}

	w.pods.fail("get", errFault)
	w.awaitCall(queues)
	w.pods.fail("list", nil)
	w.await("the deadline to return", func() bool { heard := w.collector.heard(); return heard[len(heard)-1] == starts })
}
