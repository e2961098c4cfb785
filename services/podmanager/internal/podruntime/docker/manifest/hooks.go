package manifest

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// Hooks are what the kubelet would run in a container, or against it. Each may be nil.
type Hooks struct {
	PostStart, Startup, Readiness, Liveness, PreStop *startup.Probe
}

// Hooks works out a container's probes and lifecycle handlers.
func (b Builder) Hooks(c Container) (h Hooks, _ error) {
	lifecycle := cmp.Or(c.Lifecycle, &corev1.Lifecycle{})
	if sleeps(lifecycle.PostStart) || sleeps(lifecycle.PreStop) {
		return h, fmt.Errorf("container %q: %w", c.Name, unsupported("a lifecycle handler that is a `sleep`"))
	}
	for _, hook := range []struct {
		field string
		to    **startup.Probe
		spec  *corev1.Probe
	}{
		{"lifecycle.postStart", &h.PostStart, asProbe(lifecycle.PostStart)},
		{"startupProbe", &h.Startup, c.StartupProbe},
		{"readinessProbe", &h.Readiness, c.ReadinessProbe},
		{"livenessProbe", &h.Liveness, c.LivenessProbe},
		{"lifecycle.preStop", &h.PreStop, asProbe(lifecycle.PreStop)},
	} {
		if hook.spec == nil {
			continue
		}
		probe, err := b.resolver().Probe(hook.spec, c.Ports)
		if err != nil {
			return h, fmt.Errorf("container %q: %s: %w", c.Name, hook.field, err)
		}
		switch hook.to {
		case &h.PostStart, &h.PreStop:
			probe.Failures = 1
		case &h.Startup, &h.Liveness:
			probe.Failures, probe.Period = cmp.Or(hook.spec.FailureThreshold, 3), time.Duration(cmp.Or(hook.spec.PeriodSeconds, 10))*time.Second
			probe.Lasting = hook.to == &h.Liveness
		}
		*hook.to = &probe
	}
	return h, nil
}

// asProbe spells a handler as a probe that has all the time it needs.
func asProbe(handler *corev1.LifecycleHandler) *corev1.Probe {
	const day = 24 * 60 * 60
	if handler == nil {
		return nil
	}
	return &corev1.Probe{TimeoutSeconds: day, ProbeHandler: corev1.ProbeHandler{Exec: handler.Exec, HTTPGet: handler.HTTPGet}}
}

func sleeps(handler *corev1.LifecycleHandler) bool { return handler != nil && handler.Sleep != nil }
