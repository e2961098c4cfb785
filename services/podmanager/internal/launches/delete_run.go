package launches

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

const parallelCancels = 16

// deleteRun cancels a deleted run's attempts, has the collector forget it once their commands have
// stopped, and removes its pods.
func (m *Manager) deleteRun(ctx context.Context, uid string, round int) time.Duration {
	m.cleanUpWorkers.acquire()
	defer m.cleanUpWorkers.release()
	err := m.tryDeleteRun(ctx, uid)
	if err == nil {
		return 0
	}
	if stillStopping := status.Code(err) == codes.FailedPrecondition || errors.Is(err, podruntime.ErrStillThere); !stillStopping {
		warn(ctx, "cannot remove a deleted workflow yet", err, slog.String("run", uid))
	}
	return m.Timing.retry().After(round)
}

func (m *Manager) tryDeleteRun(ctx context.Context, uid string) error {
	launches, err := m.Store.LaunchesOf(ctx, uid)
	if err != nil {
		return err
	}
	if err := m.cancelAll(ctx, launches); err != nil {
		return err
	}
	callCtx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	if _, err := m.Collector.ForgetRun(callCtx, &collectorv1.ForgetRunRequest{RunUid: uid}); err != nil {
		return fmt.Errorf("have the collector forget it: %w", err)
	}
	for _, launch := range launches {
		if launch.UID != "" {
			m.orphans.Ensure(launch.Ref)
		}
	}
	return m.Store.DropLaunches(ctx, uid)
}

func (m *Manager) cancelAll(ctx context.Context, launches []store.Launch) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCancels)
	for _, launch := range launches {
		// The attempts of an abandoned run are released before they have stopped.
		if !launch.Released() || launch.Stop != nil {
			stop := store.DeletionStop(launch.AttemptID, launch.Stop.GetHoldsLock())
			group.Go(func() error { return m.stop(ctx, launch, stop) })
		}
	}
	return group.Wait()
}
