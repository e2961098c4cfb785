package launches

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// sweepLoop takes up the work that a dead replica, or this one before a restart, left unfinished.
func (m *Manager) sweepLoop(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		callCtx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
		defer cancel()
		now := time.Now()
		if work, err := m.Store.TakeDue(callCtx, now, now.Add(m.Timing.Takeover)); err == nil {
			m.begin(work)
		} else {
			warn(ctx, "cannot look for unfinished launches", err)
		}
	}, m.Timing.Sweep)
}
