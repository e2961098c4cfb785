package launches_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

func TestReplicasShareOneRateLimit(t *testing.T) {
	const pods, burst, perSecond = 12, 2, 20
	w := newWorld(t)
	w.RateLimit = &store.RateLimit{Limit: perSecond, Burst: burst}
	w.Timing.LastRetry, w.Timing.LastCleanUpRetry = never, never // Only its token wakes a launch.
	replicas, start := []replica{w.start(), w.start(), w.start()}, time.Now()
	for i := range pods {
		replicas[i%len(replicas)].accept(launch(fmt.Sprint("a", i)))
	}
	w.await("all pods", func() bool { return len(w.pods.names()) == pods })
	if took, least := time.Since(start), (pods-burst)*time.Second/perSecond; took < least {
		t.Errorf("they took %s, and the limit allows no less than %s", took, least)
	}
}

func TestLaunchThatWaitsForTheRateLimitIsQueuedAndOutlivesItsReplica(t *testing.T) {
	w := newWorld(t)
	w.RateLimit = &store.RateLimit{Limit: 1e-6}
	w.Timing.Takeover, w.Timing.Sweep = soon, soon
	first := w.start()
	first.accept(launch("a"))
	w.awaitDone("a")
	first.accept(launch("b"), launch("c"))
	w.awaitCall("b POD_STAGE_QUEUED")
	w.awaitCall("c POD_STAGE_QUEUED")
	first.accept(release("b", true))
	w.awaitDone("b")
	first.stop()
	w.awaitPods("a")

	w.RateLimit = &store.RateLimit{Limit: 1000}
	w.start()
	w.awaitPods("a", "c")
}

func TestRateLimitDoesNotHideWhyAPodWasRefused(t *testing.T) {
	w := newWorld(t)
	w.RateLimit = &store.RateLimit{Limit: 20}
	w.pods.fail("create", podruntime.NoRoomError{Err: errors.New("exceeded quota")})
	start := time.Now()
	w.start().accept(launch("a"))
	w.await("more tries", func() bool { return w.pods.count("create") >= 4 })
	if took := time.Since(start); took < 150*time.Millisecond {
		t.Errorf("four requests took only %s", took)
	}
	reasons := slices.DeleteFunc(w.collector.heard(), func(call string) bool { return call != "a POD_STAGE_QUEUED" })
	if len(reasons) != 1 {
		t.Errorf("the collector was given a reason %d times", len(reasons))
	}
}

// Its deadline runs while it waits, so a wait for all the others could end a healthy step.
func TestBlockedLaunchDoesNotGoBehindTheRestOfItsLoop(t *testing.T) {
	t.Setenv(databasetest.PostgresVariable, "") // A fake clock would wait for ever for its connections.
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.RateLimit = &store.RateLimit{Limit: 20}
		w.Timing.LastRetry, w.Timing.LastCleanUpRetry = never, never
		w.pods.fail("create", podruntime.BlockedError{Err: errors.New("failed calling webhook")})
		r := w.start()
		r.accept(launch("a"))
		w.awaitCall("a POD_STAGE_BLOCKED CAUSE_START_BLOCKED")
		for i := range 20 {
			r.accept(launch(fmt.Sprint("b", i)))
		}
		synctest.Wait() // They are in line before its next try.
		w.pods.fail("create", nil)
		w.await("its pod", func() bool { return slices.Contains(w.pods.names(), "a") })
		if names := w.pods.names(); len(names) > 2 {
			t.Errorf("it waited for %s", names[1:])
		}
	})
}
