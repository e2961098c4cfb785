package runner

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/inbox"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const maxConcurrentLookups = 16

// Deliver reconciles a run with some events. If its expressions are slow, the events go to its inbox
// instead, so that the sender's other runs do not wait. It also succeeds for a run that is gone.
func (r *Runner) Deliver(ctx context.Context, uid string, events ...*orchestratorv1.InboxEvent) error {
	err := worker.ErrSlow
	if !r.cache.isSlow(uid) {
		err = r.applyEvents(ctx, uid, events, r.reconcileQuickly)
	}
	if !errors.Is(err, worker.ErrSlow) {
		return err
	}
	return r.DB.Write(ctx, func(tx *database.Tx) error {
		for _, event := range events {
			if err := r.Inbox.Send(tx, uid, event); err != nil {
				return err
			}
		}
		return nil
	})
}

// applyInbox reconciles a run with the events in its inbox, if any. They are deleted after the commit,
// so like any event they may be applied twice.
func (r *Runner) applyInbox(ctx context.Context, uid string) error {
	events, ids, err := inbox.Read(r.DB.Read(ctx), uid)
	if err != nil {
		return err
	}
	reconcile := r.reconcile
	if r.cache.isSlow(uid) {
		reconcile = r.reconcileSlowly
	}
	if err := r.applyEvents(ctx, uid, events, reconcile); err != nil || len(events) == 0 {
		return err
	}
	return r.DB.Write(ctx, func(tx *database.Tx) error { return inbox.Delete(tx, uid, ids) })
}

func (r *Runner) applyEvents(ctx context.Context, uid string, received []*orchestratorv1.InboxEvent, reconcile reconcileFunc) error {
	var events []engine.Event
	var ended []string
	for _, event := range received {
		events = append(events, engine.InboxEvent{InboxEvent: event})
		if snapshot := event.GetSnapshot(); snapshot.GetEnding() != nil {
			ended = append(ended, snapshot.AttemptId)
		}
	}
	_, err := reconcile(ctx, uid, r.deciderFor(func(run *engine.Run, now time.Time) (engine.Changes, error) { return run.Apply(now, events...), nil }))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return r.Locks.ReleaseDeferred(ctx, uid, ended)
}

// resolveLookups delivers the outbox of lookups: it answers each, and gives the result to its run.
func (r *Runner) resolveLookups(ctx context.Context, requests []*orchestratorv1.LookupRequest) error {
	var group errgroup.Group
	group.SetLimit(maxConcurrentLookups)
	for _, request := range requests {
		group.Go(func() error {
			answer, err := r.Lookups.Resolve(ctx, request)
			if err == nil {
				result := &orchestratorv1.LookupResult{Request: request, Answer: answer}
				err = r.Deliver(ctx, request.RunUid, &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_LookupResult{LookupResult: result}})
			}
			if errors.Is(err, store.ErrNotFound) {
				return nil // The run is gone.
			}
			return err
		})
	}
	return group.Wait()
}
