package collector

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

// change is one transaction, at one time of the database's clock.
type change struct {
	*Service

	tx  *database.Tx
	now time.Time
}

func (s *Service) write(ctx context.Context, do func(change) error) error {
	now, err := s.db.Now(ctx)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *database.Tx) error { return do(change{s, tx, now}) })
}

// apply locks an attempt and takes it to the state that follows the event.
func (c change) apply(id string, event attempt.Event) (attempt.State, error) {
	before, err := c.store.LockAttempt(c.tx, id)
	if err != nil {
		return before, err
	}
	after, err := before.Apply(event, c.now)
	if err != nil || proto.Equal(before.Attempt, after.Attempt) {
		return after, err
	}
	return after, c.update(before, after)
}

func (c change) update(before, after attempt.State) error {
	c.noteCancellation(after)
	unarchived, err := c.unarchivedTasks(after) // The update removes an ended attempt's tasks.
	if err != nil {
		return err
	}
	if err := c.store.UpdateAttempt(c.tx, before, after, c.now); err != nil {
		return err
	}
	if after.Version == before.Version {
		return nil
	}
	return c.announce(after, unarchived)
}

func (c change) insert(state attempt.State, req *collectorv1.OpenAttemptRequest) error {
	c.noteCancellation(state)
	if err := c.store.InsertAttempt(c.tx, state, req); err != nil {
		return err
	}
	return c.announce(state, nil)
}

// noteCancellation lets an attempt be stopped on a full disk, since the deletion of its run waits for that.
func (c change) noteCancellation(state attempt.State) {
	if state.Cancellation != nil {
		c.tx.MakesRoom()
	}
}

// announce tells those who act on a new state: the orchestrator, the timers and the metrics.
func (c change) announce(state attempt.State, unarchived []*executorv1.Task) error {
	if state.Ended() {
		c.tx.AfterCommit(func() { c.observeEnding(state) })
	} else if due := state.Due(); !due.IsZero() && due.Sub(c.now) < c.stampInterval() {
		c.tx.AfterCommit(func() { signal(c.dueSoon) })
	}
	if len(unarchived) > 0 {
		return c.unarchived.Put(c.tx, &recordv1.UnarchivedEnding{Snapshot: state.Snapshot(), Tasks: unarchived})
	}
	return c.snapshots.Put(c.tx, state.Snapshot())
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
