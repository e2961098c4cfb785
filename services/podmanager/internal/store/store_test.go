package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

var epoch = time.Unix(1_700_000_000, 0)

func open(t *testing.T) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), databasetest.New(t))
	check(t, err)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func accept(t *testing.T, s *store.Store, at time.Time, order *podmanagerv1.Order) store.Work {
	t.Helper()
	work, err := s.Accept(t.Context(), []*podmanagerv1.Order{order}, at, at)
	check(t, err)
	return work
}

func launch(run string) *podmanagerv1.Order {
	return &podmanagerv1.Order{RunUid: run, Kind: &podmanagerv1.Order_Launch{Launch: &podmanagerv1.Launch{AttemptId: run + "-a"}}}
}

func TestFinishingOldWorkLeavesNewWorkDue(t *testing.T) {
	s := open(t)
	accept(t, s, epoch, launch("r"))
	old, err := s.Launch(t.Context(), "r-a")
	check(t, err)
	accept(t, s, epoch, &podmanagerv1.Order{RunUid: "r", Kind: &podmanagerv1.Order_Stop{Stop: &podmanagerv1.Stop{AttemptId: "r-a"}}})
	check(t, s.Finish(t.Context(), old))
	check(t, s.Postpone(t.Context(), old, epoch.Add(time.Hour)))

	for _, want := range [][]string{{"r-a"}, nil} {
		work, err := s.TakeDue(t.Context(), epoch, epoch.Add(time.Second))
		if check(t, err); !slices.Equal(work.Attempts, want) {
			t.Errorf("due = %q, want %q", work.Attempts, want)
		}
	}
}

func TestTombstoneGoesOnlyWhenOldFinishedAndFollowedByOthers(t *testing.T) {
	s := open(t)
	for i, run := range []string{"unfinished", "old", "old-but-recent", "newest"} {
		accept(t, s, epoch.Add(time.Duration(i)*time.Hour), &podmanagerv1.Order{RunUid: run, Kind: &podmanagerv1.Order_DeleteRun{}})
		if run != "unfinished" {
			check(t, s.DropLaunches(t.Context(), run))
		}
	}
	check(t, s.PruneTombstones(t.Context(), epoch, 0))
	check(t, s.PruneTombstones(t.Context(), epoch.Add(24*time.Hour), 2))
	for run, pruned := range map[string]bool{"unfinished": false, "old": true, "old-but-recent": false, "newest": false} {
		if launched := len(accept(t, s, epoch, launch(run)).Attempts) > 0; launched != pruned {
			t.Errorf("%s: launched = %t", run, launched)
		}
	}
}
