package store_test

import (
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

func TestTokensComeAtTheRateUpToTheBurst(t *testing.T) {
	tables, err := store.Open(t.Context(), databasetest.New(t))
	if err != nil {
		t.Fatal(err)
	}
	const ms = time.Millisecond
	start := time.Now()
	for i, step := range []struct{ at, wait time.Duration }{
		{0, 0}, {0, 0}, {0, 250 * ms}, {125 * ms, 125 * ms}, {250 * ms, 0}, {250 * ms, 250 * ms},
		{time.Hour, 0},
		{time.Minute, 0}, // A replica whose clock is behind.
		{time.Hour, 250 * ms},
	} {
		if wait, err := tables.TakeToken(t.Context(), store.RateLimit{Limit: 4, Burst: 2}, start.Add(step.at)); wait != step.wait || err != nil {
			t.Errorf("step %d: got %s, %v; want %s", i, wait, err, step.wait)
		}
	}
}
