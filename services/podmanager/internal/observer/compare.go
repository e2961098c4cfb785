package observer

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/keyed"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

var missingPods = meter.Counter("landfall.pods.missing", "{pod}", "Pods whose removal the watch missed, and the comparison found.")

const (
	// Kept pods may be many and do no harm, so only every fortieth comparison lists them.
	fullEvery      = 40
	compareTimeout = 5 * time.Minute
	resendAfter    = 5 * time.Minute

	// A deleted run's tombstone stays until it is this old and so many runs have been deleted since.
	tombstoneAge   = 7 * 24 * time.Hour
	tombstonesKept = 10_000
)

// compareLoop makes up for whatever the watch missed, starting with the time when nothing watched.
func (o *Observer) compareLoop(ctx context.Context) {
	missingPods.Add(ctx, 0)
	if fault.Hit(fault.NoComparison) {
		return
	}
	var serverStart int64
	for done, failures := 0, 0; ; {
		pause := o.CompareEvery
		// A failover of the database may have lost what the collector was told. If this fails, so does the comparison.
		if now, err := o.Store.ServerStart(ctx); err == nil && now != serverStart {
			serverStart = now
			o.sent.forgetBefore(time.Now())
		}
		if err := o.compare(ctx, done%fullEvery == 0); err != nil {
			warn(ctx, "cannot compare launches with pods", err)
			pause = keyed.Backoff{First: o.Retry.First, Limit: pause}.After(failures)
			if failures++; failures >= failuresInAnOutage {
				o.suspendDeadlines(ctx)
			}
		} else {
			done, failures = done+1, 0
		}
		select {
		case <-ctx.Done():
			return
		case <-o.compareNow:
		case <-time.After(pause):
		}
	}
}

// compareSoon finds a pod that went after the first comparison and before the watch began.
func (o *Observer) compareSoon() {
	select {
	case o.compareNow <- struct{}{}:
	default:
	}
}

// compare observes every pod, which finds the orphans, and looks up every open launch's
// pod that was not among them.
func (o *Observer) compare(ctx context.Context, full bool) error {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	o.observations.forgetHandled()
	began := time.Now()
	recorded, err := o.Store.OpenPods(ctx)
	if err != nil {
		return err
	}
	o.sent.forgetReleased(recorded, began)
	asOf := time.Now()
	pods, err := o.Runtime.List(ctx, full)
	if len(pods) > 0 || err == nil { // In an outage, suspendDeadlines needs what was sent.
		o.sent.forgetBefore(began.Add(-resendAfter))
	}
	open, listed := make(map[podruntime.Ref]bool, len(recorded)), make(map[podruntime.Ref]bool, len(pods))
	for _, ref := range recorded {
		open[ref] = true
	}
	for _, pod := range pods {
		listed[pod.Ref] = true
		if !open[pod.Ref] || o.hasChanged(pod) {
			o.observe(pod, asOf)
		}
	}
	if err != nil {
		return err
	}
	o.leftovers.forgetGone(ctx, o.Runtime, listed)
	for _, ref := range recorded {
		if !listed[ref] {
			err = errors.Join(err, o.lookUp(ctx, ref))
		}
	}
	if full {
		err = errors.Join(err, o.Store.PruneTombstones(ctx, asOf.Add(-tombstoneAge), tombstonesKept))
	}
	return err
}

// hasChanged is false for a pod that lives and is as the collector last heard, which saves a query for most pods.
func (o *Observer) hasChanged(pod podruntime.Pod) bool {
	return pod.WhyLeftOver != "" || pod.State.GetStage() == collectorv1.PodStage_POD_STAGE_DEAD || !o.sent.has(pod.AttemptID, pod.State)
}

func (o *Observer) lookUp(ctx context.Context, ref podruntime.Ref) error {
	if seen := o.observations.latest(ref); seen != nil && seen.pod.State.GetStage() == collectorv1.PodStage_POD_STAGE_DEAD {
		return nil // That observation says more about how it died.
	}
	asOf := time.Now()
	pod, err := o.Runtime.Get(ctx, ref)
	if errors.Is(err, podruntime.ErrGone) {
		missingPods.Add(ctx, 1)
		pod, err = podruntime.Deleted(ref), nil
	}
	if err == nil {
		o.observe(pod, asOf)
	}
	return err
}
