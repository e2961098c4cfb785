package keyed_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/keyed"
)

func TestWakingARunningKeyRunsItOnceMoreAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, proceed := make(chan string, 10), make(chan struct{})
		runner := keyed.New(func(_ context.Context, key string, _ int) time.Duration {
			started <- key
			<-proceed
			return 0
		})
		runner.Wake("a")
		go runner.Run(t.Context())
		synctest.Wait()
		for _, key := range []string{"a", "a", "b"} {
			runner.Wake(key)
		}
		if synctest.Wait(); len(started) != 2 {
			t.Errorf("%d runs at once, want one for each key", len(started))
		}
		close(proceed)
		if synctest.Wait(); len(started) != 3 {
			t.Errorf("%d runs in all, want 3", len(started))
		}
	})
}

func TestOnlyWakeCutsAPauseShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rounds := make(chan int, 10)
		runner := keyed.New(func(_ context.Context, _ string, round int) time.Duration {
			rounds <- round
			return time.Minute
		})
		go runner.Run(t.Context())
		for _, step := range []struct {
			act  func(string)
			runs int
		}{{runner.Ensure, 1}, {runner.Ensure, 1}, {runner.Wake, 2}, {func(string) { time.Sleep(time.Minute) }, 3}} {
			step.act("a")
			if synctest.Wait(); len(rounds) != step.runs {
				t.Fatalf("%d runs, want %d", len(rounds), step.runs)
			}
		}
	})
}

func TestBackoffDoublesUpToItsLimitLessAQuarterAtMost(t *testing.T) {
	backoff := keyed.Backoff{First: time.Second, Limit: time.Minute}
	for failures, want := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 6: time.Minute, 1000: time.Minute} {
		if got := backoff.After(failures); got > want || got < want*3/4 {
			t.Errorf("after %d failures: got %s, want about %s", failures, got, want)
		}
	}
}
