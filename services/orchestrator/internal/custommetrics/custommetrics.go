// Package custommetrics owns the values of the metrics that workflows declare. They are kept in
// memory, by the replica that committed the reconciliation, under the names that Argo gives them.
package custommetrics

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/metrics"
)

const (
	prefix = "argo_workflows_"
	// maxSeries keeps a label that is different every time from using up the memory.
	maxSeries = 10_000
)

// Set is a Prometheus collector. The zero value is empty.
type Set struct {
	mu       sync.Mutex
	families map[string]*family
	count    int
}

// family is the series of one name, which Prometheus requires to be alike.
type family struct {
	desc    *prometheus.Desc
	shape   string
	kind    prometheus.ValueType // zero for a histogram
	buckets []float64
	series  map[string]*series
}

type series struct {
	labels []string
	value  float64
	// liveRun is the run for which the value has grown by the second since liveSince.
	liveRun   string
	liveSince time.Time
	count     uint64
	below     map[float64]uint64
}

// Record applies one of a run's samples.
func (s *Set) Record(runUID string, sample metrics.Sample, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	labels := slices.SortedFunc(slices.Values(sample.Labels), func(a, b spec.MetricLabel) int { return cmp.Compare(a.Key, b.Key) })
	var keys, values []string
	for _, label := range labels {
		keys, values = append(keys, label.Key), append(values, label.Value)
	}
	f := newFamily(sample.Metric, keys)
	if known := s.families[sample.Name]; known != nil && known.shape != f.shape {
		return errors.New("another metric of that name has another type, or other labels or buckets")
	} else if known != nil {
		f = known
	}
	id := fmt.Sprintf("%q", values)
	if f.series[id] == nil {
		if _, err := prometheus.NewConstMetric(f.desc, prometheus.GaugeValue, 0, values...); err != nil {
			return err
		}
		if s.count == maxSeries {
			return fmt.Errorf("there are %d series of custom metrics already", maxSeries)
		}
		if s.families == nil {
			s.families = map[string]*family{}
		}
		s.families[sample.Name], f.series[id] = f, &series{labels: values, below: map[float64]uint64{}}
		for _, bound := range f.buckets {
			f.series[id].below[bound] = 0
		}
		s.count++
	}
	f.series[id].apply(f, runUID, sample, now)
	return nil
}

func newFamily(metric spec.Metric, keys []string) *family {
	f := &family{desc: prometheus.NewDesc(prefix+metric.Name, metric.Help, keys, nil), series: map[string]*series{}}
	switch {
	case metric.Counter != nil:
		f.kind = prometheus.CounterValue
	case metric.Gauge != nil:
		f.kind = prometheus.GaugeValue
	default:
		for _, bucket := range metric.Histogram.Buckets {
			bound, _ := bucket.Float64()
			f.buckets = append(f.buckets, bound)
		}
		f.buckets = slices.Compact(slices.Sorted(slices.Values(f.buckets)))
	}
	f.shape = fmt.Sprint(f.kind, keys, f.buckets)
	return f
}

func (s *series) apply(f *family, runUID string, sample metrics.Sample, now time.Time) {
	switch gauge := sample.Gauge; {
	case gauge == nil || gauge.Operation == "Add":
		s.value += sample.Value
	case gauge.Operation == "Sub":
		s.value -= sample.Value
	default:
		s.value = sample.Value
	}
	s.count++
	for _, bound := range f.buckets {
		if sample.Value <= bound {
			s.below[bound]++
		}
	}
	if s.liveRun = ""; sample.Live {
		s.liveRun, s.liveSince = runUID, now
	}
}

func (s *series) at(now time.Time) float64 {
	if s.liveRun == "" {
		return s.value
	}
	return s.value + now.Sub(s.liveSince).Seconds()
}

// LiveRuns returns the runs that have a real-time gauge going.
func (s *Set) LiveRuns() []string {
	var uids []string
	s.each(func(_ *family, one *series) {
		if one.liveRun != "" {
			uids = append(uids, one.liveRun)
		}
	})
	return uids
}

// Stop freezes the real-time gauges of a run whose end another replica has seen.
func (s *Set) Stop(runUID string, at time.Time) {
	s.each(func(_ *family, one *series) {
		if one.liveRun == runUID {
			one.value, one.liveRun = one.at(at), ""
		}
	})
}

func (s *Set) each(visit func(*family, *series)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.families {
		for _, one := range f.series {
			visit(f, one)
		}
	}
}

// Describe implements prometheus.Collector. It sends nothing, since workflows bring new names.
func (*Set) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s *Set) Collect(out chan<- prometheus.Metric) {
	now := time.Now()
	s.each(func(f *family, one *series) {
		if f.kind == 0 {
			out <- prometheus.MustNewConstHistogram(f.desc, one.count, one.value, maps.Clone(one.below), one.labels...)
		} else {
			out <- prometheus.MustNewConstMetric(f.desc, f.kind, one.at(now), one.labels...)
		}
	})
}
