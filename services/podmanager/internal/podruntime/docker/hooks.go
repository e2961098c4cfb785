package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

// hookKind is the field of a probe or a lifecycle handler.
type hookKind string

const (
	postStart      hookKind = "postStart hook"
	startupProbe   hookKind = "startupProbe"
	readinessProbe hookKind = "readinessProbe"
	livenessProbe  hookKind = "livenessProbe"
)

var hookKinds = []hookKind{postStart, startupProbe, readinessProbe, livenessProbe}

func (k hookKind) key(c manifest.Container) string { return c.Name + "/" + string(k) }

func (k hookKind) isIn(c manifest.Container) bool {
	switch k {
	case postStart:
		return c.Lifecycle != nil && c.Lifecycle.PostStart != nil
	case startupProbe:
		return c.StartupProbe != nil
	case readinessProbe:
		return c.ReadinessProbe != nil
	default:
		return c.LivenessProbe != nil
	}
}

// outcome is what has become of a hook that was started.
type outcome int

const (
	hookRunning outcome = iota
	hookPassed
	hookFailed
	// hookEnforced follows hookFailed once the container has been told to stop.
	hookEnforced
)

// attend runs a container's hooks in their order. The last two run side by side.
func (j job) attend(ctx context.Context, c manifest.Container) error {
	if !j.progress.Started[c.Name].Running || c.Role == manifest.Init {
		return nil
	}
	for i, kind := range hookKinds {
		if j.progress.hasPassed(c, kind) {
			continue
		}
		hooks, err := j.builder().Hooks(c)
		if err != nil {
			return refusal(err)
		}
		switch j.runHook(ctx, c, kind, []*startup.Probe{hooks.PostStart, hooks.Startup, hooks.Readiness, hooks.Liveness}[i]) {
		case hookPassed:
			j.progress.Passed[kind.key(c)] = true
			_ = j.save() // At worst the next server runs the hook again.
			continue
		case hookFailed:
			j.enforce(ctx, c, kind, hooks.PreStop)
		default:
		}
		if kind != readinessProbe {
			break
		}
	}
	return nil
}

// runHook starts a hook unless it has been started, and says how far it is.
func (j job) runHook(ctx context.Context, c manifest.Container, kind hookKind, probe *startup.Probe) outcome {
	key := kind.key(c)
	if known, started := j.hooks.LoadOrStore(key, hookRunning); started {
		return known.(outcome)
	}
	j.node.background.Go(func() {
		defer j.wake()
		switch code, err := j.node.probe(ctx, j.NameOf(c.Name), probe); {
		case err == nil && code == 0:
			j.hooks.Store(key, hookPassed)
		case err == nil && code == startup.ExitProbeFailed:
			j.hooks.Store(key, hookFailed)
		default: // The container has ended, or the engine is down. The job finds out which.
			pause(ctx, retryPause)
			j.hooks.Delete(key)
		}
	})
	return hookRunning
}

// enforce ends the pod if a main container has failed a hook, and stops any other container by itself.
func (j job) enforce(ctx context.Context, c manifest.Container, kind hookKind, preStop *startup.Probe) {
	if j.IsMain(c) {
		j.progress.fail(landfallv1.Cause_CAUSE_INTERRUPTED, fmt.Sprintf("container %q failed its %s, and was stopped", c.Name, kind))
		return
	}
	j.hooks.Store(kind.key(c), hookEnforced)
	j.node.background.Go(func() {
		defer j.wake()
		if err := j.node.stop(ctx, j.NameOf(c.Name), preStop, j.GraceSeconds()); err != nil {
			pause(ctx, retryPause)
			j.hooks.Store(kind.key(c), hookFailed)
		}
	})
}

// forgetHooks has a restarted container begin again. A hook that still runs is about to find that its container has ended.
func (j job) forgetHooks(c manifest.Container) {
	for _, kind := range hookKinds {
		delete(j.progress.Passed, kind.key(c))
		if known, _ := j.hooks.Load(kind.key(c)); known != hookRunning {
			j.hooks.Delete(kind.key(c))
		}
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
