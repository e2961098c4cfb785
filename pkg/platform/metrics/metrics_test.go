package metrics_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestNamesOfAnEnumAreBounded(t *testing.T) {
	for cause, want := range map[landfallv1.Cause]string{0: "none", landfallv1.Cause_CAUSE_OOM_KILLED: "oom_killed", 999: "other"} {
		if got := metrics.Name(cause); got != want {
			t.Errorf("%v is %q, want %q", cause, got, want)
		}
	}
}

// The SDK exports nothing of a collection that has failed.
func TestGaugeThatCannotBeReadDoesNotFailTheCollection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, meter, read := sdk.NewManualReader(), metrics.Meter("test"), false
		otel.SetMeterProvider(sdk.NewMeterProvider(sdk.WithReader(reader)))
		go meter.Publish(t.Context(), func(context.Context, metric.Observer) error {
			read = true
			return errors.New("the database is down")
		}, meter.Gauge("gauge", "s", ""))
		synctest.Wait()
		if err := reader.Collect(t.Context(), &metricdata.ResourceMetrics{}); err != nil || !read {
			t.Errorf("got %v; the gauge was read: %t", err, read)
		}
	})
}
