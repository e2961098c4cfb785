package keeper

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// reportTime is what executors get beyond the grace period, to say how their commands ended.
const reportTime = time.Second

// child is a run of the executor's program in a container.
type child struct {
	container  string
	subcommand string
}

type death struct {
	child
	code int64
}

// initialise runs an init container to its end.
func (k *keeper) initialise(ctx context.Context, running *executors, c startup.Container) error {
	if err := running.start(c, startup.InitCommand); err != nil {
		return fmt.Errorf("init container %q: %w", c.Name, err)
	}
	k.status = startup.Status{Init: c.Name}
	k.supervise(ctx, running, func(d death) bool {
		k.status.InitCode = d.code
		return true
	})
	if err := running.writeBack(c.Name); err != nil {
		return fmt.Errorf("init container %q: %w", c.Name, err)
	}
	return ctx.Err()
}

// runContainers returns when every executor has exited.
func (k *keeper) runContainers(ctx context.Context, running *executors) error {
	started := startup.Status{Started: true}
	for _, c := range k.plan.Containers {
		subcommands := []string{startup.RunCommand}
		if c.Errand != nil {
			subcommands, started.Unready = append(subcommands, startup.ProbeCommand), append(started.Unready, c.Name)
		}
		if err := running.start(c, subcommands...); err != nil {
			return fmt.Errorf("container %q: %w", c.Name, err)
		}
	}
	k.status = started
	k.supervise(ctx, running, func(d death) bool {
		if d.subcommand == startup.RunCommand {
			k.status.Exits = append(k.status.Exits, startup.Exit{Container: d.container, Code: d.code, Time: time.Now()})
		} else if d.code == 0 {
			k.status.Unready = slices.DeleteFunc(k.status.Unready, func(name string) bool { return name == d.container })
		}
		return len(k.status.Exits) == len(k.plan.Containers)
	})
	return nil
}

// supervise hands each death to note, until that says it was the last. If ctx ends, it stops the pod.
func (k *keeper) supervise(ctx context.Context, running *executors, note func(death) (last bool)) {
	deaths := make(chan death)
	awaitDeath := func() { deaths <- running.wait() }
	go awaitDeath()
	var kill <-chan struct{}
	for stop := ctx.Done(); ; {
		_ = k.record() // Only the last record matters.
		select {
		case d := <-deaths:
			if note(d) {
				return
			}
			go awaitDeath()
		case <-stop:
			stop, kill = nil, k.endOfGrace()
			running.terminate()
		case <-kill:
			kill = nil
			running.kill()
		}
	}
}

func (k *keeper) endOfGrace() <-chan struct{} {
	over, deadline := make(chan struct{}), time.Now().Add(k.plan.GracePeriod+reportTime)
	go func() {
		for time.Now().Before(deadline) && !exists(filepath.Join(k.plan.Dir, startup.KillFile)) {
			time.Sleep(stopPoll)
		}
		close(over)
	}()
	return over
}

func environment(c startup.Container) []string {
	if c.Errand == nil {
		return c.Env
	}
	errand, _ := json.Marshal(c.Errand) // It holds nothing that JSON cannot.
	return append(c.Env, startup.EnvLocalTask+"="+string(errand))
}
