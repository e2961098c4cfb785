// Package metrics works out the samples of the custom metrics that a workflow or a template declares.
package metrics

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Sample is one emission of a custom metric.
type Sample struct {
	// Metric has its tags replaced.
	spec.Metric

	Value float64
	// Live is set for a real-time gauge: its value grows by the second from then on, until the next sample.
	Live bool
}

// Take samples the real-time gauges of work that is starting, and all metrics of work that has ended.
// It leaves out those whose `when` is false, and gives an error for each that has no valid value.
func Take(declared *spec.Metrics, starting bool, scope expression.Scope) (samples []Sample, failures []error) {
	for _, metric := range declared.Prometheus {
		if starting && (metric.Gauge == nil || !ptr.Deref(metric.Gauge.Realtime, false)) {
			continue
		}
		if sample, err := take(metric, scope); err != nil {
			failures = append(failures, fmt.Errorf("the metric %s: %w", metric.Name, err))
		} else if sample != nil {
			sample.Live = starting
			samples = append(samples, *sample)
		}
	}
	return samples, failures
}

func take(declared spec.Metric, scope expression.Scope) (*Sample, error) {
	if holds, _, err := values.When(declared.When, scope); err != nil || !holds {
		return nil, err
	}
	metric, err := expression.SubstituteAll(declared, "", scope)
	if err != nil {
		return nil, err
	}
	var text string
	switch {
	case metric.Counter != nil:
		text = metric.Counter.Value
	case metric.Gauge != nil:
		text = metric.Gauge.Value
	case metric.Histogram != nil:
		text = metric.Histogram.Value
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(value) || (metric.Counter != nil && value < 0) {
		return nil, fmt.Errorf("it cannot take the value %.40q", text)
	}
	return &Sample{Metric: metric, Value: value}, nil
}
