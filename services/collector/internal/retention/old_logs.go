// Package retention deletes what the collector no longer needs: old logs and records, and unused
// artifacts. The orchestrator says which those are, since it knows what refers to them.
package retention

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

const (
	defaultLogAge = 30 * 24 * time.Hour
	// minRecordAge is how long an ended attempt or a forgotten run is remembered at least. While it
	// is, no repeated or late call can open it again.
	minRecordAge = 7 * 24 * time.Hour
)

// LogCleaner removes the logs of runs that ended long ago, and then their attempts and the runs themselves.
type LogCleaner struct {
	Store        *store.Store
	Orchestrator orchestratorv1.RetentionServiceClient
	// Age is the config's logAge. If it is zero, the logs of runs that are to be archived have no limit.
	Age time.Duration
}

func (c *LogCleaner) age() time.Duration { return cmp.Or(c.Age, defaultLogAge) }

// Run cleans until ctx ends.
func (c *LogCleaner) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.Clean(ctx); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot remove old logs and attempts", "error", err)
		}
	}, min(max(c.age()/10, 100*time.Millisecond), 10*time.Minute))
}

// Clean removes all that is too old now.
func (c *LogCleaner) Clean(ctx context.Context) error {
	now, err := c.Store.Now(ctx)
	for more := true; more && err == nil; {
		more, err = c.removeOldLogs(ctx, now)
	}
	if err != nil {
		return err
	}
	return c.Store.RemoveRecordsBefore(ctx, now.Add(-max(c.age(), minRecordAge)))
}

// removeOldLogs deals with some of the runs that have been quiet for too long, and reports whether there were any.
func (c *LogCleaner) removeOldLogs(ctx context.Context, now time.Time) (found bool, err error) {
	cutoff := now.Add(-c.age())
	uids, err := c.Store.QuietRunsWithLogs(c.Store.Read(ctx), cutoff)
	if err != nil || len(uids) == 0 {
		return false, err
	}
	described, err := c.Orchestrator.DescribeRuns(ctx, &orchestratorv1.DescribeRunsRequest{RunUids: uids})
	for i := 0; err == nil && i < len(uids); i++ {
		if since := c.logsAgeFrom(described.Runs[uids[i]], now); since.Before(cutoff) {
			err = c.Store.RemoveLogsBefore(ctx, uids[i], cutoff)
		} else {
			err = c.Store.Write(ctx, func(tx *database.Tx) error { return c.Store.TouchRun(tx, uids[i], since) })
		}
	}
	return true, err
}

// logsAgeFrom is the time from which a run's logs count as ageing. run is nil if it has been deleted.
func (c *LogCleaner) logsAgeFrom(run *orchestratorv1.RunStanding, now time.Time) time.Time {
	switch {
	case run == nil:
		return time.Time{}
	case run.FinishedAt == nil, run.ForArchive && c.Age == 0:
		return now
	}
	return run.FinishedAt.AsTime()
}
