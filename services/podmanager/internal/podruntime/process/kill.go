package process

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const killInterval = 5 * time.Millisecond

// KillAll ends the pods with no grace period, waits until the processes of those that this Runtime
// started are gone, and removes their directories. Nothing may call Create any more.
func (r *Runtime) KillAll(ctx context.Context) error {
	dirs, err := r.dirsNamed(podPrefix)
	// The supervisors do the killing, and then put the user's files back.
	for _, d := range dirs {
		err = errors.Join(err, unlessGone(d.mark(startup.KillFile)), unlessGone(d.mark(startup.StopFile)))
	}
	for left := r.supervisors.Load(); left > 0; left = r.supervisors.Load() {
		select {
		case <-time.After(killInterval):
		case <-ctx.Done():
			return fmt.Errorf("%d steps are still running: %w", left, ctx.Err())
		}
	}
	// Seeing that a pod has ended cleans up after it.
	_, listErr := r.List(ctx, true)
	return errors.Join(err, listErr)
}
