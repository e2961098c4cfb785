package runner

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/observe"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// commit stores a turn, with all that follows from it.
func (r *Runner) commit(tx *database.Tx, was store.Baseline, changes engine.Changes) error {
	workflow, now := changes.Run.Workflow, time.Now()
	if err := store.Save(tx, was, changes, now); err != nil {
		return err
	}
	observe.TraceLaunches(changes)
	tx.AfterCommit(func() {
		r.alarm.expect(changes.WakeAt)
		observe.Turn(changes)
		record(workflow, changes.Samples)
	})
	if changes.Ended {
		if err := r.tellScheduler(tx, changes.Run, false); err != nil {
			return err
		}
	}
	for _, memo := range changes.Memos {
		if err := store.SaveMemo(tx, workflow.Namespace, memo, now); err != nil {
			return err
		}
	}
	if err := r.orders.Put(tx, changes.Orders...); err != nil {
		return err
	}
	if err := r.asks.Put(tx, changes.Lookups...); err != nil {
		return err
	}
	if err := r.trackGarbage(tx, changes); err != nil {
		return err
	}
	return r.moveTickets(tx, changes)
}
