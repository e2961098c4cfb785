package launches

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// deleteOrphan deletes a launch's second pod, or a deleted run's. It needs no row: the comparison finds it again.
func (m *Manager) deleteOrphan(ctx context.Context, pod podruntime.Ref, round int) time.Duration {
	m.cleanUpWorkers.acquire()
	defer m.cleanUpWorkers.release()
	callCtx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	_, err := m.Runtime.Get(callCtx, pod)
	if errors.Is(err, podruntime.ErrGone) {
		return 0
	}
	if err == nil {
		err = m.delete(callCtx, pod)
	}
	// Every pod of a deleted workflow comes this way, and may take its time. The observer logs one that is left over.
	if !errors.Is(err, podruntime.ErrStillThere) {
		warn(ctx, "cannot delete an orphaned pod yet", err, slog.String("pod", pod.Name), slog.Int("tries", round+1))
	}
	return m.Timing.cleanUpRetry().After(round)
}
