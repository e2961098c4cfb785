package podmanager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// checkRuntimeChange refuses a runtime that would lose sight of steps that still run. It lets go of those
// that the last runtime cannot tell of, or data could never leave an engine or a cluster that is gone.
func checkRuntimeChange(ctx context.Context, options Options, tables *store.Store) error {
	last := options.LastRuntime
	if last == "" || last == options.Runtime || isProcesses(last) && isProcesses(options.Runtime) {
		return nil
	}
	open, err := tables.OpenPods(ctx)
	if err != nil || len(open) == 0 {
		return err
	}
	options.Runtime = last
	switch running, err := firstRunning(ctx, options, open); {
	case err != nil:
		slog.WarnContext(ctx, "the last runtime does not answer, so any steps that ran in it count as lost", "runtime", last, "error", err)
	case running != "":
		return fmt.Errorf("the step %s is still running under --runtime %s: start the server with that, "+
			"and let its workflows end or stop them, before you change the runtime", running, last)
	}
	return nil
}

// isProcesses knows the runtimes that take over each other's pods.
func isProcesses(runtime string) bool { return runtime == RuntimeProcess || runtime == RuntimeConfined }

// firstRunning returns a pod's name, or nothing if all have ended.
func firstRunning(ctx context.Context, options Options, pods []podruntime.Ref) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	var parts launches.Options
	if err := useRuntime(ctx, options, &parts); err != nil {
		return "", err
	}
	for _, ref := range pods {
		switch pod, err := parts.Runtime.Get(ctx, ref); {
		case errors.Is(err, podruntime.ErrGone):
		case err != nil:
			return "", err
		case !pod.Finished:
			return ref.Name, nil
		}
	}
	return "", nil
}
