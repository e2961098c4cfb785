package locks_test

import (
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
)

// rooms is a table with no queues.
type rooms struct {
	locks.Table

	room map[string]int
}

func (r rooms) Room(lock string) (int, error) { return r.room[lock], nil }

func TestALimitThatHadRoomIsNotWalked(t *testing.T) {
	semaphore, all, team := locks.Database("team", "gpu"), locks.Quota(""), locks.Quota("team")
	got, err := locks.Unblocked(rooms{room: map[string]int{semaphore: 3, all: 50, team: 1}}, []string{semaphore, all, team})
	if err != nil || !slices.Equal(got, []string{semaphore, team}) {
		t.Errorf("got %q, %v", got, err)
	}
}
