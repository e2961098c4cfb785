package manifest

import (
	"cmp"
	"errors"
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
func (b Builder) Hooks(c Container) (Hooks, error) {
	var problems error
	probe := func(field string, spec *corev1.Probe) *startup.Probe {
		if spec == nil {
			return nil
		}
		p, err := b.resolver().Probe(spec, c.Ports)
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("container %q: %s: %w", c.Name, field, err))
		}
		p.Failures, p.Period = cmp.Or(spec.FailureThreshold, 3), time.Duration(cmp.Or(spec.PeriodSeconds, 10))*time.Second
		return &p
	}
	// A handler is a probe that has one try, and all the time it needs.
	handler := func(field string, spec *corev1.LifecycleHandler) *startup.Probe {
		const day = 24 * 60 * 60
		switch {
		case spec == nil:
			return nil
		case spec.Sleep != nil:
			return &startup.Probe{Delay: time.Duration(min(spec.Sleep.Seconds, day)) * time.Second}
		}
		p := probe(field, &corev1.Probe{TimeoutSeconds: day, ProbeHandler: corev1.ProbeHandler{Exec: spec.Exec, HTTPGet: spec.HTTPGet}})
		p.Failures, p.Period = 1, 0
		return p
	}
	lifecycle := cmp.Or(c.Lifecycle, &corev1.Lifecycle{})
	h := Hooks{
		PostStart: handler("lifecycle.postStart", lifecycle.PostStart),
		Startup:   probe("startupProbe", c.StartupProbe),
		Readiness: probe("readinessProbe", c.ReadinessProbe),
		Liveness:  probe("livenessProbe", c.LivenessProbe),
		PreStop:   handler("lifecycle.preStop", lifecycle.PreStop),
	}
	if h.Readiness != nil {
		h.Readiness.Failures = 0
	}
	if h.Liveness != nil {
		h.Liveness.Lasting = true
	}
	return h, problems
}
