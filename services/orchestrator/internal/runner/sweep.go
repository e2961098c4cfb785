package runner

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const (
	sweepInterval = 15 * time.Second
	// keepUnused is how long a run stays in memory after its last turn.
	keepUnused = 5 * time.Minute
)

// sweep audits each open run that has gone quiet, once for each state in which it does, and
// does the other housekeeping.
func (r *Runner) sweep(ctx context.Context) {
	repairs := metrics.Meter("orchestrator").Counter("landfall.sweep.repairs", "{node}", "Open nodes that were found with nothing to wake them. Anything but 0 is a bug.")
	repairs.Add(ctx, 0)
	interval := sweepInterval
	if fault.Hit(fault.EagerSweep) {
		interval = time.Second
	}
	ticks := time.Tick(interval)
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			repaired, err := r.Audit(ctx, now.Add(-interval))
			if err := errors.Join(err, r.ReviewLocks(ctx), r.Prune(ctx)); err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "the sweep will be run again", "error", err)
			}
			repairs.Add(ctx, int64(repaired))
			r.stopLiveGauges(ctx)
			r.cache.evict(now.Add(-keepUnused))
		}
	}
}

// Audit repairs the runs that have been quiet since a time, and returns how many nodes needed it.
func (r *Runner) Audit(ctx context.Context, quietSince time.Time) (repaired int, err error) {
	uids, err := store.Unaudited(r.db.Read(ctx), quietSince)
	for _, uid := range uids {
		count, auditErr := r.audit(ctx, uid)
		repaired += count
		if !errors.Is(auditErr, store.ErrNotFound) {
			err = cmp.Or(err, auditErr)
		}
	}
	return repaired, err
}

func (r *Runner) audit(ctx context.Context, uid string) (repaired int, err error) {
	var audited int64
	_, err = r.quickTurn(ctx, uid, r.commanding(func(run *engine.Run, now time.Time) (changes engine.Changes, _ error) {
		audited = run.Record().Workflow.Revision
		changes, repaired = run.Audit(now)
		// Before the commit, which may succeed though this process never learns of it.
		if repaired > 0 {
			slog.ErrorContext(ctx, "the sweep is repairing a workflow; please report this as a bug",
				"workflow", run.Record().Workflow.Name, "nodes", repaired)
		}
		return changes, nil
	}))
	if errors.Is(err, worker.ErrSlow) {
		return 0, nil // A later sweep finds it again.
	} else if err != nil {
		return repaired, err
	}
	return repaired, r.db.Write(ctx, func(tx *database.Tx) error { return store.MarkAudited(tx, uid, audited) })
}
