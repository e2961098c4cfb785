package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// maxWarnings bounds what a workflow says of troubles beside its work.
const maxWarnings = 20

// Sample is one emission of a custom metric.
type Sample struct {
	// Metric has its tags replaced.
	spec.Metric

	Value float64
	// Live is set for a real-time gauge: its value grows by the second from then on, until the next sample.
	Live bool
}

// measureStart emits the real-time gauges of a node or, for nil, of the workflow.
func (r *Run) measureStart(n *node) { r.measure(n, true) }

// measureEnd emits all of their metrics. Each try counts, and the Retry node around them does not.
func (r *Run) measureEnd(n *node) { r.measure(n, false) }

func (r *Run) measure(n *node, starting bool) {
	declared := r.plan.spec.Metrics
	if n != nil {
		if n.Type == retryNode || n.Type == skippedNode || n.Type == containerNode || r.template(n) == nil {
			return
		}
		declared = r.template(n).Metrics
	}
	if declared == nil {
		return
	}
	scope := r.metricScope(n)
	for _, metric := range declared.Prometheus {
		if starting && (metric.Gauge == nil || !isTrue(metric.Gauge.Realtime)) {
			continue
		}
		sample, err := takeSample(metric, scope)
		if err != nil {
			r.warn(fmt.Errorf("the metric %s: %w", metric.Name, err))
		} else if sample != nil {
			sample.Live = starting
			r.changes.Samples = append(r.changes.Samples, *sample)
		}
	}
}

// takeSample returns nil if the metric's `when` is false.
func takeSample(declared spec.Metric, scope expression.Scope) (*Sample, error) {
	if holds, _, err := decideWhen(declared.When, scope); err != nil || !holds {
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

func (r *Run) metricScope(n *node) expression.Scope {
	w := r.workflow
	phase, started, resources, outer := w.Phase, w.StartedAt, w.ResourceSeconds, r.globalScope()
	vars := expression.Vars{}
	if n != nil {
		phase, started, resources, outer = n.Phase, n.StartedAt, n.ResourceSeconds, r.templateScope(n)
		vars["exitCode"], vars["outputs"] = orNoValue(exitCodeText(n)), r.outputVars(n)
	} else if root := r.root; root != nil && root.ended() && r.template(root) != nil {
		outer = r.templateScope(root) // the workflow's metrics see its entrypoint's variables
		vars["exitCode"], vars["outputs"] = orNoValue(exitCodeText(root)), r.outputVars(root)
	}
	seconds := expression.Strings{"cpu": "0", "memory": "0"}
	for name, amount := range resources {
		seconds[name] = strconv.FormatInt(amount, 10)
	}
	vars["status"], vars["resourcesDuration"] = phaseName(phase), seconds
	vars["duration"] = fmt.Sprintf("%f", r.now.Sub(cmp.Or(started, r.stamp()).AsTime()).Seconds())
	return expression.Layers{vars, outer, expression.Vars{"retries": "0"}}
}

// warn notes a trouble, if there is one, that is no reason to fail the workflow.
func (r *Run) warn(err error) {
	if err == nil {
		return
	}
	if text := invalid(err).shortMessage(); len(r.workflow.Warnings) < maxWarnings && !slices.Contains(r.workflow.Warnings, text) {
		r.workflow.Warnings, r.changed = append(r.workflow.Warnings, text), true
	}
}
