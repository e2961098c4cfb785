package collector

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// minRecordAge is how long an ended attempt or a forgotten run is remembered at least. While it
// is, no repeated or late call can open it again.
const minRecordAge = 7 * 24 * time.Hour

// removeOld removes the logs of runs that ended long ago, and then their attempts and the runs themselves.
func (s *Service) removeOld(ctx context.Context) {
	interval := min(max(s.config.logAge()/10, 100*time.Millisecond), 10*time.Minute)
	for ctx.Err() == nil {
		if err := s.removeOldOnce(ctx); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot remove old logs and attempts", "error", err)
		}
		pause(ctx, interval, nil)
	}
}

func (s *Service) removeOldOnce(ctx context.Context) error {
	now, err := s.db.Now(ctx)
	for more := true; more && err == nil; {
		more, err = s.removeOldLogs(ctx, now)
	}
	if err != nil {
		return err
	}
	return s.store.RemoveRecordsBefore(ctx, now.Add(-max(s.config.logAge(), minRecordAge)))
}

// removeOldLogs settles some of the runs that have been quiet for logAge, and reports whether there were any.
func (s *Service) removeOldLogs(ctx context.Context, now time.Time) (found bool, err error) {
	cutoff := now.Add(-s.config.logAge())
	uids, err := s.store.QuietRunsWithLogs(s.db.Read(ctx), cutoff)
	if err != nil || len(uids) == 0 {
		return false, err
	}
	described, err := s.retention.DescribeRuns(ctx, &orchestratorv1.DescribeRunsRequest{RunUids: uids})
	for i := 0; err == nil && i < len(uids); i++ {
		if since := s.config.logsAgeFrom(described.Runs[uids[i]], now); since.Before(cutoff) {
			err = s.store.RemoveLogsBefore(ctx, uids[i], cutoff)
		} else {
			err = s.db.Write(ctx, func(tx *database.Tx) error { return s.store.TouchRun(tx, uids[i], since) })
		}
	}
	return true, err
}

// logsAgeFrom is the time from which a run's logs count as ageing. run is nil if it has been deleted.
func (c Config) logsAgeFrom(run *orchestratorv1.RunStanding, now time.Time) time.Time {
	switch {
	case run == nil:
		return time.Time{}
	case run.FinishedAt == nil, run.ForArchive && c.LogAge.Duration == 0:
		return now
	}
	return run.FinishedAt.AsTime()
}
