package process

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
)

const killInterval = 5 * time.Millisecond

// supervisors counts the supervisors that this process has started, while they run.
type supervisors struct {
	running atomic.Int64
}

// adopt waits for a supervisor in the background, and then calls ended.
func (k *supervisors) adopt(supervisor *exec.Cmd, ended func()) {
	k.running.Add(1)
	go func() {
		_ = supervisor.Wait() // The folder tells how it went.
		k.running.Add(-1)
		ended()
	}()
}

// KillAll ends the pods with no grace period, waits until the processes of those that this Runtime
// started are gone, and removes their folders. Nothing may call Create any more.
func (r *Runtime) KillAll(ctx context.Context) error {
	folders, err := r.folders()
	// The supervisors do the killing, and then put the user's files back.
	for _, f := range folders {
		err = errors.Join(err, unlessGone(f.mark(startup.KillFile)), unlessGone(f.mark(startup.StopFile)))
	}
	for left := r.supervisors.running.Load(); left > 0; left = r.supervisors.running.Load() {
		select {
		case <-time.After(killInterval):
		case <-ctx.Done():
			return fmt.Errorf("%d steps are still running: %w", left, ctx.Err())
		}
	}
	// Seeing that a pod has ended clears up after it.
	_, listErr := r.List(ctx, true)
	return errors.Join(err, listErr)
}
