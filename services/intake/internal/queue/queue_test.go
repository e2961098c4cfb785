package queue

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
)

var key = crd.Key{Kind: "Workflow", Namespace: "team", Name: "w"}

func TestBackoffGrowsUntilAReconciliationSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(time.Second, 1)
		var pauses []time.Duration
		last := time.Now()
		q.Add(key)
		q.Work(t.Context(), func(context.Context, crd.Key) error {
			pauses, last = append(pauses, time.Since(last)), time.Now()
			switch len(pauses) {
			case 3:
				q.Add(key)
				return nil
			case 5:
				q.ShutDown()
				return nil
			}
			return errors.New("the API is down")
		})
		if want := []time.Duration{0, firstRetry, 2 * firstRetry, 0, firstRetry}; !slices.Equal(pauses, want) {
			t.Errorf("got pauses of %v, want %v", pauses, want)
		}
	})
}

func TestProgressOverTheRateLimitIsQueuedForLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := New(2*time.Second, 1), time.Now()
		defer q.ShutDown()
		if first, second := q.MayReportProgress(key), q.MayReportProgress(key); !first || second {
			t.Fatalf("allowed the first write: %t, and the second: %t", first, second)
		}
		if got, _ := q.Get(); got != key || time.Since(began) != q.Interval {
			t.Errorf("got %v after %v", got, time.Since(began))
		}
	})
}
