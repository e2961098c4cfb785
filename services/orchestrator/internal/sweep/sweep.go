// Package sweep is the orchestrator's periodic housekeeping. It audits runs that have stopped changing,
// refreshes the limits of locks, and removes what has been kept long enough.
package sweep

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
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lockmanager"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/monitoring"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const sweepInterval = 15 * time.Second

// Sweeper does the housekeeping.
type Sweeper struct {
	DB     *database.DB
	Runner *runner.Runner
	Locks  *lockmanager.Manager
	// Retention is how many workflows are kept in each of some phases, by the phase's name.
	Retention map[string]int
	Archive   archive.Policy
	MemoAge   time.Duration
}

// Run sweeps until ctx ends.
func (s *Sweeper) Run(ctx context.Context) {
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
			repaired, err := s.auditAll(ctx, now.Add(-interval))
			if err := errors.Join(err, s.Locks.RefreshLimits(ctx), s.Prune(ctx)); err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "the sweep will be run again", "error", err)
			}
			repairs.Add(ctx, int64(repaired))
			monitoring.StopLiveGauges(ctx, s.DB)
			s.Runner.EvictIdle(now)
		}
	}
}

// auditAll repairs the open runs that have not changed since a time, and returns how many nodes needed it.
// A run is audited once at each revision.
func (s *Sweeper) auditAll(ctx context.Context, quietSince time.Time) (repaired int, err error) {
	uids, err := store.Unaudited(s.DB.Read(ctx), quietSince)
	for _, uid := range uids {
		count, auditErr := s.audit(ctx, uid)
		repaired += count
		if !errors.Is(auditErr, store.ErrNotFound) {
			err = cmp.Or(err, auditErr)
		}
	}
	return repaired, err
}

func (s *Sweeper) audit(ctx context.Context, uid string) (repaired int, err error) {
	var audited int64
	_, err = s.Runner.TryDo(ctx, uid, func(run *engine.Run, now time.Time) (changes engine.Changes, _ error) {
		audited = run.Record().Workflow.Revision
		changes, repaired = run.Audit(now)
		// Before the commit, which may succeed though this process never learns of it.
		if repaired > 0 {
			slog.ErrorContext(ctx, "the sweep is repairing a workflow; please report this as a bug",
				"workflow", run.Record().Workflow.Name, "nodes", repaired)
		}
		return changes, nil
	})
	if errors.Is(err, worker.ErrSlow) {
		return 0, nil // A later sweep finds it again.
	} else if err != nil {
		return repaired, err
	}
	return repaired, s.DB.Write(ctx, func(tx *database.Tx) error { return store.MarkAudited(tx, uid, audited) })
}

// Prune removes the ended workflows that the retention policy has no room for, the archived ones whose
// time is up, and old memoized results.
func (s *Sweeper) Prune(ctx context.Context) error {
	for phase, keep := range s.Retention {
		uids, err := store.Surplus(s.DB.Read(ctx), phase, keep)
		// One may have been retried since it was listed.
		if err = cmp.Or(err, s.Runner.DeleteEach(ctx, uids, archive.Eligible)); err != nil {
			return err
		}
	}
	if err := s.pruneArchive(ctx); err != nil {
		return err
	}
	// The extra minute is for watches, which poll from a little before their cursors.
	if err := s.deleteOld(ctx, store.DeletionRetention+time.Minute, store.HasDeletionsBefore, store.ForgetDeletions); err != nil {
		return err
	}
	return s.deleteOld(ctx, s.MemoAge, store.HasMemosBefore, store.ForgetMemos)
}

// deleteOld deletes rows that are older than an age. It starts a transaction only if there are any.
func (s *Sweeper) deleteOld(
	ctx context.Context, age time.Duration, exist func(database.Reader, time.Time) (bool, error), remove func(*database.Tx, time.Time) error,
) error {
	before := time.Now().Add(-age)
	if found, err := exist(s.DB.Read(ctx), before); err != nil || !found {
		return err
	}
	return s.DB.Write(ctx, func(tx *database.Tx) error { return remove(tx, before) })
}

// pruneArchive removes the archived runs whose time is up.
func (s *Sweeper) pruneArchive(ctx context.Context) error {
	now := time.Now()
	uids, err := store.KeptPast(s.DB.Read(ctx), now)
	// One may have been retried since it was listed, and even archived again.
	stillDue := func(w *landfallv1.Workflow) bool { return w.ArchivedAt != nil && !w.ArchivedAt.AsTime().After(now) }
	if err = cmp.Or(err, s.Runner.DeleteEach(ctx, uids, stillDue)); err != nil {
		return err
	}
	cutoff := s.Archive.Cutoff(now)
	if cutoff.IsZero() {
		return nil
	}
	uids, err = store.ArchivedEndedBefore(s.DB.Read(ctx), cutoff)
	return cmp.Or(err, s.Runner.PurgeEach(ctx, uids, stillDue))
}
