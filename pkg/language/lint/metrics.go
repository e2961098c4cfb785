package lint

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

var isMetricName = regexp.MustCompile(`^[a-zA-Z_]\w*$`).MatchString

// metrics checks custom metrics. An invalid one does not fail its run, so only what Argo refuses goes
// to refuse, and the rest are warnings.
func (l *linter) metrics(field string, metrics *spec.Metrics, refuse func(field, message, fix string)) {
	const nameFix = `use letters, digits and "_", and do not start with a digit`
	for i := 0; metrics != nil && i < len(metrics.Prometheus); i++ {
		m, at := &metrics.Prometheus[i], index(field+".prometheus", i)
		if !isMetricName(m.Name) && !expression.HasTags(m.Name) {
			refuse(at+".name", quoted(m.Name)+" is not a valid name of a metric", nameFix)
		}
		if m.Help == "" {
			refuse(at+".help", "is missing", "say what the metric measures")
		}
		for i, label := range m.Labels {
			if !isMetricName(label.Key) && !expression.HasTags(label.Key) {
				refuse(index(at+".labels", i)+".key", quoted(label.Key)+" is not a valid key of a metric's label", nameFix)
			}
		}
		if err := checkWhen(m.When); err != nil {
			l.warn(at+".when", err.Error(), "")
		}
		l.measure(at, m, refuse)
	}
}

func (l *linter) metricTags(field string, metrics *spec.Metrics, s scope) {
	if metrics != nil {
		defer l.leniently(l.Purpose == Submit)()
		checkTags(l, field, metrics, s)
	}
}

func (l *linter) measure(field string, m *spec.Metric, refuse func(field, message, fix string)) {
	var value string
	switch {
	case countSet(m.Counter != nil, m.Gauge != nil, m.Histogram != nil) != 1:
		l.warn(field, "is not of exactly one kind", "set one of counter, gauge and histogram")
		return
	case m.Counter != nil:
		field, value = field+".counter", m.Counter.Value
	case m.Gauge != nil:
		field, value = field+".gauge", m.Gauge.Value
		if op := m.Gauge.Operation; op != "" && op != "Set" && op != "Add" && op != "Sub" && !expression.HasTags(op) {
			l.warn(field+".operation", quoted(op)+" is not one of Set, Add, Sub", "")
		}
		if m.Gauge.Realtime != nil && *m.Gauge.Realtime && strings.Contains(value, "resourcesDuration.") {
			refuse(field+".value", "resourcesDuration is known only at the end", "remove realtime")
		}
	default:
		field, value = field+".histogram", m.Histogram.Value
		l.buckets(field+".buckets", m.Histogram)
	}
	if value == "" {
		refuse(field+".value", "is missing", "give a number, or a tag that gives one")
	} else if _, err := strconv.ParseFloat(value, 64); err != nil && !expression.HasTags(value) {
		l.warn(field+".value", quoted(value)+" is not a number", "give a number, or a tag that gives one")
	}
}

func (l *linter) buckets(field string, histogram *spec.Histogram) {
	previous := math.Inf(-1)
	for i, bucket := range histogram.Buckets {
		bound, err := bucket.Float64()
		if err != nil || bound <= previous {
			l.warn(index(field, i), "is not a number above the one before it", "list the bounds in rising order")
			return
		}
		previous = bound
	}
}
