package ratelimit_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/ratelimit"
)

// queue is a limiter whose bucket has a token each second from now on. An attempt's run is its first letter.
type queue struct {
	*ratelimit.Limiter

	t     *testing.T
	woken chan string
	fault chan error
}

func newQueue(t *testing.T, burst int, attempts ...string) queue {
	t.Helper()
	q := queue{t: t, woken: make(chan string, 100), fault: make(chan error, 1)}
	next := time.Now().Add(time.Second)
	q.Limiter = ratelimit.New(func(context.Context) (time.Duration, error) {
		if len(q.fault) > 0 {
			return 0, <-q.fault
		}
		wait := max(time.Until(next), 0)
		if wait == 0 {
			next = time.Now().Add(time.Second)
		}
		return wait, nil
	}, burst, func(attemptID string) { q.woken <- attemptID })
	for _, attempt := range attempts {
		q.wantTake(attempt, false)
	}
	go q.Run(t.Context())
	return q
}

func (q queue) wantTake(attempt string, want bool) {
	q.t.Helper()
	if got, err := q.Take(q.t.Context(), attempt[:1], attempt); got != want || err != nil {
		q.t.Errorf("%s took a token: %t, %v", attempt, got, err)
	}
}

func (q queue) wantServed(want string) {
	q.t.Helper()
	var got []string
	start := time.Now()
	for range strings.FieldsSeq(want) {
		attempt := <-q.woken
		q.wantTake(attempt, true)
		got = append(got, fmt.Sprint(attempt, "@", time.Since(start)))
	}
	if got := strings.Join(got, " "); got != want {
		q.t.Errorf("served %s, want %s", got, want)
	}
}

func TestRunsAreServedRoundRobinAndAskingAgainKeepsOnesPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newQueue(t, 1, "a1", "a2", "a3", "b1", "a1", "c1", "b2").wantServed("a1@1s b1@2s c1@3s a2@4s b2@5s a3@6s")
	})
}

func TestThoseWhoLeaveCostNoToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 1, "a1", "a2", "b1", "a3")
		for _, attempt := range []string{"a1", "a2", "b1"} {
			q.Leave(attempt)
		}
		q.wantServed("a3@1s")
		time.Sleep(time.Second)
		q.wantTake("c1", true)
	})
}

func TestTokensDoNotPileUpWhileLaunchesHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 2, "a1", "a2", "a3", "a4")
		time.Sleep(time.Hour)
		q.wantTake("b1", false) // The bucket has a token, but others came first.
		q.wantServed("a1@0s a2@0s a3@0s b1@1s a4@2s")
	})
}

func TestTheLimiterOutlastsAFailureOfItsBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 1, "a1")
		synctest.Wait()
		q.fault <- errors.New("the database is away")
		q.wantServed("a1@2s")
	})
}
