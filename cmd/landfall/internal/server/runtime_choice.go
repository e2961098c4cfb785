package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/consent"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// runtimeSetting is the name under which a database keeps its server's runtime.
const runtimeSetting = "runtime"

// choice is a runtime other than auto.
type choice struct {
	runtime     string
	confinement podmanager.Confinement
	// unusableEngine says that auto has passed over an engine.
	unusableEngine bool
}

// machine answers the questions that a choice depends on.
type machine struct {
	findEngine      func(context.Context) error
	findConfinement func() (podmanager.Confinement, error)
	consent         func(ctx context.Context, why string) error
}

var thisMachine = machine{
	findEngine: func(ctx context.Context) error {
		engine, err := containers.Find(ctx)
		if err != nil {
			return err
		}
		return engine.Close()
	},
	findConfinement: func() (podmanager.Confinement, error) {
		self, err := os.Executable()
		if err != nil {
			return podmanager.Unconfined, err
		}
		return podmanager.FindConfinement([]string{self, "executor"})
	},
	consent: consent.Unconfined,
}

func (m machine) choose(ctx context.Context, runtime string) (c choice, err error) {
	switch c.runtime = runtime; runtime {
	case AutoRuntime:
		return m.chooseSafest(ctx)
	case ConfinedRuntime:
		if c.confinement, err = m.findConfinement(); err != nil {
			err = fmt.Errorf("steps cannot be confined: %w. Use --runtime docker, or --runtime process to run them unconfined", err)
		}
	}
	return c, err
}

func (m machine) chooseSafest(ctx context.Context) (choice, error) {
	noEngine := m.findEngine(ctx)
	if noEngine == nil || ctx.Err() != nil {
		return choice{runtime: DockerRuntime}, ctx.Err()
	}
	unusable := !errors.Is(noEngine, containers.ErrNoEngine)
	confinement, noConfinement := m.findConfinement()
	if noConfinement == nil {
		return choice{ConfinedRuntime, confinement, unusable}, nil
	}
	if err := m.consent(ctx, fmt.Sprintf("No container engine answers, and %v.", noConfinement)); err != nil {
		return choice{}, fmt.Errorf("steps have nowhere safe to run, and %w.\nEither pass --runtime process, which runs them on this machine as you, "+
			"or make Docker or Podman available.\nConfinement: %w\nContainers: %w", err, noConfinement, noEngine)
	}
	return choice{runtime: ProcessRuntime, unusableEngine: unusable}, nil
}

// String says in one line where steps run.
func (c choice) String() (line string) {
	switch {
	case c.runtime == DockerRuntime:
		return "Steps run in containers (--runtime docker)."
	case c.runtime == KubernetesRuntime:
		return "Steps run in pods (--runtime kubernetes)."
	case c.runtime == ProcessRuntime:
		line = "Steps run as you, unconfined and without their images (--runtime process)."
	case c.confinement == podmanager.Landlock:
		line = "Steps run as processes confined by Landlock, without their images (--runtime confined)."
	default:
		line = "Steps run as confined processes, without their images (--runtime confined)."
	}
	if c.unusableEngine {
		line += " The container engine cannot be used: --runtime docker says why."
	}
	return line
}

// Resolve replaces auto with the runtime that suits this machine, and names the runtime on standard error.
// It may ask the user. [StartLocal] calls it if the caller has not.
func (o *RuntimeOptions) Resolve(ctx context.Context) error {
	if o.chosen != nil {
		return nil
	}
	o.Runtime = cmp.Or(o.Runtime, defaultRuntime())
	if err := o.validate(); err != nil {
		return usage.Wrap(err)
	}
	c, err := thisMachine.choose(ctx, o.Runtime)
	if err != nil {
		return usage.Wrap(err)
	}
	if o.Runtime != DockerRuntime { // Whoever asked for containers gets just that.
		fmt.Fprintln(os.Stderr, c)
	}
	o.Runtime, o.chosen = c.runtime, &c
	return nil
}

// chooseRuntime has a server keep the runtime that its database has had, unless it is told another.
func (s *Server) chooseRuntime(ctx context.Context) (err error) {
	o := &s.options
	if o.chosen != nil || !o.runs(PodManager) && !o.runs(Collector) {
		return nil
	}
	if s.lastRuntime, err = s.db.Setting(ctx, runtimeSetting); err != nil {
		return err
	}
	if o.Runtime == AutoRuntime && s.lastRuntime != "" {
		o.Runtime = s.lastRuntime
		if o.runs(PodManager) { // A collector by itself cannot know what the pod-manager is told.
			slog.Info("keeping the runtime that this data has had, which --runtime can change", "runtime", o.Runtime)
		}
		if err := o.Validate(); err != nil {
			return usage.Errorf("this data was last served with --runtime %s, and %v", o.Runtime, err)
		}
	}
	if !o.runs(PodManager) {
		return nil
	}
	c, err := thisMachine.choose(ctx, o.Runtime)
	if err != nil {
		return usage.Wrap(err)
	}
	level := slog.LevelInfo
	if c.runtime == ProcessRuntime {
		level = slog.LevelWarn
	}
	slog.Log(ctx, level, c.String())
	o.Runtime, o.chosen = c.runtime, &c
	return nil
}

// recordRuntime comes last, so that a server that fails to start changes nothing.
func (s *Server) recordRuntime(ctx context.Context) error {
	if s.podManager == nil || s.options.temporary || s.options.Runtime == s.lastRuntime {
		return nil
	}
	return s.db.SaveSetting(ctx, runtimeSetting, s.options.Runtime)
}
