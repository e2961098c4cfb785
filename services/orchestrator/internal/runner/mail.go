package runner

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// post leaves an event for another run, which gets a turn as soon as tx has committed.
func (r *Runner) post(tx *database.Tx, uid string, mail *orchestratorv1.InboxEvent) error {
	tx.AfterCommit(r.alarm.ring)
	return store.Post(tx, uid, mail)
}

// Deliver gives a run a turn with some events. If its expressions are slow they are left as mail
// instead, so that the sender's other runs do not wait. A run that is gone takes them too.
func (r *Runner) Deliver(ctx context.Context, uid string, events ...*orchestratorv1.InboxEvent) error {
	err := worker.ErrSlow
	if !r.cache.isSlow(uid) {
		err = r.applyEvents(ctx, uid, events, r.quickTurn)
	}
	if !errors.Is(err, worker.ErrSlow) {
		return err
	}
	return r.db.Write(ctx, func(tx *database.Tx) error {
		for _, event := range events {
			if err := r.post(tx, uid, event); err != nil {
				return err
			}
		}
		return nil
	})
}

// applyMail gives a run a turn with whatever mail it has. Mail is discarded after the turn has
// committed, so it may be applied twice, like any event.
func (r *Runner) applyMail(ctx context.Context, uid string) error {
	letters, err := store.Letters(r.db.Read(ctx), uid)
	if err != nil {
		return err
	}
	events, take := make([]*orchestratorv1.InboxEvent, len(letters)), r.takeTurn
	for i, letter := range letters {
		events[i] = letter.InboxEvent
	}
	if r.cache.isSlow(uid) {
		take = r.slowTurn
	}
	if err := r.applyEvents(ctx, uid, events, take); err != nil || len(letters) == 0 {
		return err
	}
	return r.db.Write(ctx, func(tx *database.Tx) error { return store.Discard(tx, uid, letters) })
}

func (r *Runner) applyEvents(ctx context.Context, uid string, mail []*orchestratorv1.InboxEvent, take turnTaker) error {
	var events []engine.Event
	var ended []string
	for _, event := range mail {
		events = append(events, engine.InboxEvent{InboxEvent: event})
		if snapshot := event.GetSnapshot(); snapshot.GetEnding() != nil {
			ended = append(ended, snapshot.AttemptId)
		}
	}
	_, err := take(ctx, uid, r.commanding(func(run *engine.Run, now time.Time) (engine.Changes, error) { return run.Apply(now, events...), nil }))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return r.endHolds(ctx, uid, ended)
}
