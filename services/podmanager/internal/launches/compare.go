package launches

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	// Kept pods may be many and do no harm, so only one comparison in so many looks at them.
	thoroughEvery  = 40
	compareTimeout = 5 * time.Minute
	retellAfter    = 5 * time.Minute

	// A deleted run's tombstone stays until it is this old and so many runs have been deleted since.
	tombstoneAge   = 7 * 24 * time.Hour
	tombstonesKept = 10_000
)

// compareLoop makes up for whatever the watch missed, starting with the time when nothing watched.
func (m *Manager) compareLoop(ctx context.Context) {
	missingPods.Add(ctx, 0)
	if fault.Hit(fault.NoComparison) {
		return
	}
	var serverStart int64
	for passes, failures := 0, 0; ; {
		pause := m.Timing.Compare
		// A failover of the database may have lost what the collector was told. If this fails, so does the comparison.
		if now, err := m.Store.ServerStart(ctx); err == nil && now != serverStart {
			serverStart = now
			m.told.forgetBefore(time.Now())
		}
		if err := m.compare(ctx, passes%thoroughEvery == 0); err != nil {
			warn(ctx, "cannot compare launches with pods", err)
			pause = m.Timing.backoff(failures, pause)
			if failures++; failures >= failuresInAnOutage {
				m.liftDeadlines(ctx)
			}
		} else {
			passes, failures = passes+1, 0
		}
		select {
		case <-ctx.Done():
			return
		case <-m.comparisonAsked:
		case <-time.After(pause):
		}
	}
}

// compareSoon finds a pod that went after the first comparison and before the watch began.
func (m *Manager) compareSoon() {
	select {
	case m.comparisonAsked <- struct{}{}:
	default:
	}
}

// compare observes every pod, which removes the strays, and looks up every open launch's
// pod that was not among them.
func (m *Manager) compare(ctx context.Context, thorough bool) error {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	m.sightings.forgetHandled()
	began := time.Now()
	recorded, err := m.Store.OpenPods(ctx)
	if err != nil {
		return err
	}
	m.told.forgetReleased(recorded, began)
	asOf := time.Now()
	pods, err := m.Runtime.List(ctx, thorough)
	if len(pods) > 0 || err == nil { // In an outage, liftDeadlines needs what was told.
		m.told.forgetBefore(began.Add(-retellAfter))
	}
	open, listed := make(map[podruntime.Ref]bool, len(recorded)), make(map[podruntime.Ref]bool, len(pods))
	for _, ref := range recorded {
		open[ref] = true
	}
	for _, pod := range pods {
		listed[pod.Ref] = true
		if !open[pod.Ref] || m.isNews(pod) {
			m.saw(pod, asOf)
		}
	}
	if err != nil {
		return err
	}
	m.leftovers.forgetGone(ctx, m.Runtime, listed)
	for _, ref := range recorded {
		if !listed[ref] {
			err = errors.Join(err, m.lookUp(ctx, ref))
		}
	}
	if thorough {
		err = errors.Join(err, m.Store.PruneTombstones(ctx, asOf.Add(-tombstoneAge), tombstonesKept))
	}
	return err
}

// isNews is false for a pod that lives on as the collector last heard, which spares most a query each.
func (m *Manager) isNews(pod podruntime.Pod) bool {
	return pod.WhyLeftOver != "" || pod.State.GetStage() == collectorv1.PodStage_POD_STAGE_DEAD || !m.told.has(pod.AttemptID, pod.State)
}

func (m *Manager) lookUp(ctx context.Context, ref podruntime.Ref) error {
	if seen := m.sightings.latest(ref); seen != nil && seen.pod.State.GetStage() == collectorv1.PodStage_POD_STAGE_DEAD {
		return nil // That tells more of how it died.
	}
	asOf := time.Now()
	pod, err := m.Runtime.Get(ctx, ref)
	if errors.Is(err, podruntime.ErrGone) {
		missingPods.Add(ctx, 1)
		pod, err = podruntime.Pod{Ref: ref, State: &collectorv1.PodState{
			Name:    ref.Name,
			Stage:   collectorv1.PodStage_POD_STAGE_DEAD,
			Cause:   landfallv1.Cause_CAUSE_POD_DELETED,
			Message: "pod deleted",
		}}, nil
	}
	if err == nil {
		m.saw(pod, asOf)
	}
	return err
}
