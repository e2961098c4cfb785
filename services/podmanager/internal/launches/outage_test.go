package launches_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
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

type failingImages struct{ err error }

func (f failingImages) Ensure(context.Context, podruntime.ImagesRequest) (map[string]containers.Image, error) {
	return nil, f.err
}

func TestALaunchHasADeadlineWhileTheContainerEngineIsDown(t *testing.T) {
	w := newWorld(t)
	w.Images = failingImages{errFault}
	w.start().accept(launch("a"))
	w.awaitCall("a POD_STAGE_BLOCKED CAUSE_START_BLOCKED")
}

func TestALaunchEndsAtOnceIfItsImageCannotBeHad(t *testing.T) {
	w := newWorld(t)
	w.Images = failingImages{&podruntime.Refusal{Cause: landfallv1.Cause_CAUSE_IMAGE, Message: "no such image"}}
	w.start().accept(launch("a"))
	w.await("the attempt to be cancelled", func() bool {
		return slices.ContainsFunc(w.collector.heard(), func(call string) bool { return strings.HasPrefix(call, "cancel a") })
	})
}
