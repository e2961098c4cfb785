package ledger

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// RecordEnding records the end of a slot's run, which may come twice, and before the slot's verdict.
func (c *Cron) RecordEnding(ending *orchestratorv1.RunEnding) {
	slot, run := c.at(ending.Slot.Instant.AsTime()), ending.Workflow
	if slot == nil || slot.Endings > run.GetRetries() {
		return
	}
	slot.Endings, slot.RunGone = run.GetRetries()+1, false // A retry brings a run back from the archive.
	slot.Slot.RunPhase, slot.Slot.RunEndedAt = run.GetPhase(), run.GetFinishedAt()
	switch {
	case ending.Deleted:
		slot.RunGone, slot.Slot.RunPhase, slot.Slot.RunEndedAt = true, landfallv1.Phase_PHASE_UNSPECIFIED, timestamppb.New(c.Now)
	case run.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED:
		c.Record.Status.Succeeded++
	default:
		c.Record.Status.Failed++
	}
	c.markChanged(slot)
	c.Record.RunChanges++
	c.checkStop()
}

// defaultArchiveTime is how long a run that is over a default limit can still be read and retried.
const defaultArchiveTime = 30 * 24 * time.Hour

// HistoryLimit says how many ended runs stay listed, and what becomes of the others.
type HistoryLimit struct {
	Runs int
	// ArchiveFor is how long they stay in the archive before they are deleted.
	ArchiveFor time.Duration
}

// HistoryLimits returns the limits for the runs that have succeeded, and for those that have not.
func (c *Cron) HistoryLimits() (succeeded, failed HistoryLimit) {
	limit := func(given *int32, fallback int) HistoryLimit {
		if given == nil || *given < 0 {
			return HistoryLimit{Runs: fallback, ArchiveFor: defaultArchiveTime}
		}
		return HistoryLimit{Runs: int(*given)}
	}
	return limit(c.Manifest.Spec.SuccessfulJobsHistoryLimit, 3), limit(c.Manifest.Spec.FailedJobsHistoryLimit, 1)
}

// RecordRemoval records that a slot's run has been deleted or archived, unless it has ended again since.
func (c *Cron) RecordRemoval(instant time.Time, endings int32) {
	if slot := c.at(instant); slot != nil && slot.Endings == endings {
		slot.RunGone = true
		c.markChanged(slot)
	}
}

// RecordRetry records that a slot's run is open again, after so many manual retries.
func (c *Cron) RecordRetry(instant time.Time, retries int32) {
	if slot := c.at(instant); slot != nil && slot.Endings <= retries {
		slot.Slot.RunPhase, slot.Slot.RunEndedAt = landfallv1.Phase_PHASE_UNSPECIFIED, nil
		c.markChanged(slot)
	}
}

// NeedsPruning reports whether it is time to prune: once for each hundredth of the ledger's size.
func (c *Cron) NeedsPruning() bool { return c.Record.Added > int64(c.Size/100) }

// Prune closes a period for good. It joins the periods pruned before, with all that lies between.
func (c *Cron) Prune(from, through time.Time) {
	if old := c.Record.Pruned; old != nil {
		from = slices.MinFunc([]time.Time{from, old.From.AsTime()}, time.Time.Compare)
		through = slices.MaxFunc([]time.Time{through, old.Through.AsTime()}, time.Time.Compare)
	}
	c.Record.Pruned = &landfallv1.Period{From: timestamppb.New(from), Through: timestamppb.New(through)}
	c.Record.PruneUntold = true
}

func (c *Cron) isPruned(instant time.Time) bool {
	period := c.Record.Pruned
	return period != nil && !instant.Before(period.From.AsTime()) && !instant.After(period.Through.AsTime())
}
