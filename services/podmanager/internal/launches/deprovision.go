package launches

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// deprovision removes the volume claims, the disruption budget and the owner object that a run no longer needs.
func (m *Manager) deprovision(ctx context.Context, runUID string, round int) time.Duration {
	m.cleanUpWorkers.acquire()
	defer m.cleanUpWorkers.release()
	run := slog.String("run", runUID)
	provision, due, err := m.Store.DueProvision(ctx, runUID)
	if err != nil {
		warn(ctx, "cannot read a workflow's provision", err, run)
		return m.Timing.retry().After(round)
	} else if !due {
		return 0
	}
	again, err := m.Provisions.Deprovision(ctx, provision)
	if err != nil {
		if !errors.Is(err, podruntime.ErrStillThere) || round >= quietTries {
			warn(ctx, "a workflow's volume claim or disruption budget is left over, and will be deleted again", err, run)
		}
		again = m.Timing.cleanUpRetry().After(round)
	}
	if again == 0 {
		err = m.Store.FinishProvision(ctx, provision)
	} else {
		err = m.Store.PostponeProvision(ctx, provision, time.Now().Add(again+m.Timing.Takeover))
	}
	if err != nil {
		warn(ctx, "cannot store the progress of a workflow's clean-up", err, run)
	}
	return again
}
