package launches_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

func endRun(end *podmanagerv1.EndRun) *podmanagerv1.Order {
	return &podmanagerv1.Order{RunUid: "run", Namespace: "ns", Kind: &podmanagerv1.Order_EndRun{EndRun: end}}
}

func releaseAndDelete(attemptID string, deletion *podmanagerv1.PodDeletion) *podmanagerv1.Order {
	order := release(attemptID, false)
	order.GetRelease().Deletion = deletion
	return order
}

// finish runs pods to their end.
func (w *world) finish(r replica, attemptIDs ...string) {
	w.t.Helper()
	for _, id := range attemptIDs {
		r.accept(launch(id))
		w.awaitDone(id)
		w.pods.announce(id, dead)
	}
}

func TestEndOfARunDeletesTheListedPodsThatItsSelectorPicks(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.finish(r, "picked", "spared", "unlisted")
	for _, id := range []string{"picked", "unlisted"} {
		w.pods.change(id, func(pod *podruntime.Pod) { pod.Labels = map[string]string{"gc": "yes"} })
	}
	r.accept(release("picked", false), release("unlisted", false))
	w.awaitDone("picked")
	r.accept(endRun(&podmanagerv1.EndRun{AttemptIds: []string{"picked", "spared"}, Deletion: &podmanagerv1.PodDeletion{Selector: "gc=yes"}}))
	for _, id := range []string{"picked", "spared", "unlisted"} {
		w.awaitDone(id)
	}
	if got := w.pods.names(); !slices.Equal(got, []string{"spared", "unlisted"}) {
		t.Errorf("got the pods %q", got)
	}
}

func TestPodIsKeptUntilItsDelayHasPassed(t *testing.T) {
	w := newWorld(t)
	w.Timing.DeleteDelay = never
	r := w.start()
	w.finish(r, "default", "own")
	r.accept(releaseAndDelete("default", &podmanagerv1.PodDeletion{}))
	w.await("the pod to be kept", func() bool { return w.pods.count("keep") > 0 })
	r.accept(releaseAndDelete("own", &podmanagerv1.PodDeletion{Delay: durationpb.New(4 * soon)}))
	w.awaitDone("own")
	w.awaitPods("default")
}

func TestLongDelayIsLeftToTheSweepOfAnyReplica(t *testing.T) {
	w := newWorld(t)
	w.Timing.Linger, w.Timing.Takeover = soon, soon
	first := w.start()
	w.finish(first, "a")
	first.accept(releaseAndDelete("a", &podmanagerv1.PodDeletion{Delay: durationpb.New(200 * time.Millisecond)}))
	first.stop()
	w.Timing.Sweep = soon
	w.start()
	w.awaitPods()
}

func TestDeletionOutlivesAnEarlierReleaseThatComesLateAndAFailingCluster(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.finish(r, "a")
	w.pods.fail("delete", errors.New("down"))
	r.accept(releaseAndDelete("a", &podmanagerv1.PodDeletion{}), release("a", false))
	w.await("a second try", func() bool { return w.pods.count("delete") > 1 })
	w.pods.fail("delete", nil)
	w.awaitPods()
}

func TestPodWhoseStatusLagsIsKeptOnceItCatchesUp(t *testing.T) {
	w := newWorld(t)
	w.Timing.Linger, w.Timing.Lag = soon, never
	r := w.start()
	r.accept(launch("a"))
	w.awaitDone("a")
	w.pods.change("a", func(pod *podruntime.Pod) { pod.MayLag = true })
	r.accept(release("a", false))
	w.await("several looks", func() bool { return w.pods.count("get") > 3 })
	w.pods.announce("a", dead)
	w.awaitDone("a")
	w.awaitPods("a")
}

func TestArchivingARunDeletesThePodsThatPodGCSpared(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.finish(r, "spared", "delayed", "retried")
	r.accept(releaseAndDelete("spared", &podmanagerv1.PodDeletion{Selector: "gc=yes"}),
		releaseAndDelete("delayed", &podmanagerv1.PodDeletion{Delay: durationpb.New(never)}))
	w.await("both to be kept", func() bool { return w.pods.count("keep") >= 2 })
	r.accept(endRun(&podmanagerv1.EndRun{
		Archived: true, AttemptIds: []string{"spared", "delayed"}, Deletion: &podmanagerv1.PodDeletion{Delay: durationpb.New(0)},
	}))
	w.awaitPods("retried")
}
