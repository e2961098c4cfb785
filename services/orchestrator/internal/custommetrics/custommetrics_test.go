package custommetrics_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/custommetrics"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/metrics"
)

func TestSamplesAddUp(t *testing.T) {
	var set custommetrics.Set
	start := time.Now()
	labels := []spec.MetricLabel{{Key: "team", Value: `"red"`}}
	counter := spec.Metric{Name: "runs", Help: "Runs.", Labels: labels, Counter: &spec.Counter{}}
	histogram := spec.Metric{Name: "size", Help: "Size.", Histogram: &spec.Histogram{Buckets: []json.Number{"10", "1"}}}
	for _, sample := range []metrics.Sample{
		{Metric: counter, Value: 1}, {Metric: counter, Value: 2}, {Metric: histogram, Value: 5},
		{Metric: spec.Metric{Name: "level", Help: "Level.", Gauge: &spec.Gauge{}}, Value: 7},
		{Metric: spec.Metric{Name: "level", Gauge: &spec.Gauge{Operation: "Sub"}}, Value: 2},
		{Metric: spec.Metric{Name: "age", Help: "Age.", Gauge: &spec.Gauge{}}, Value: 1, Live: true},
	} {
		if err := set.Record("run", sample, start); err != nil {
			t.Fatal(err)
		}
	}
	for _, unfit := range []spec.Metric{{Name: "runs", Gauge: &spec.Gauge{}}, {Name: "twice", Labels: slices.Repeat(labels, 2), Gauge: &spec.Gauge{}}} {
		if set.Record("run", metrics.Sample{Metric: unfit}, start) == nil {
			t.Errorf("%s was taken, though it would spoil every scrape", unfit.Name)
		}
	}
	set.Stop("run", start.Add(time.Minute))
	const want = `
# HELP argo_workflows_age Age.
# TYPE argo_workflows_age gauge
argo_workflows_age 61
# HELP argo_workflows_level Level.
# TYPE argo_workflows_level gauge
argo_workflows_level 5
# HELP argo_workflows_runs Runs.
# TYPE argo_workflows_runs counter
argo_workflows_runs{team="\"red\""} 3
# HELP argo_workflows_size Size.
# TYPE argo_workflows_size histogram
argo_workflows_size_bucket{le="1"} 0
argo_workflows_size_bucket{le="10"} 1
argo_workflows_size_bucket{le="+Inf"} 1
argo_workflows_size_sum 5
argo_workflows_size_count 1
`
	if err := testutil.CollectAndCompare(&set, strings.NewReader(want)); err != nil {
		t.Error(err)
	}
}
