package tracing_test

import (
	"testing"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
)

const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

func TestRecordedSpanHasTheContextThatWasDerivedForIt(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder), sdk.WithIDGenerator(tracing.IDs{}), sdk.WithSampler(sdk.AlwaysSample()))
	tracing.Install(map[tracing.Tracer]trace.Tracer{tracing.Collector: provider.Tracer("")})
	t.Cleanup(func() { tracing.Install(nil) })
	now := time.Now()
	tracing.Collector.Record(tracing.Span{Key: "untraced"})
	tracing.Collector.Record(tracing.Span{Parent: parent, Key: "key", Start: now, End: now.Add(-time.Second)})

	spans := recorder.Ended()
	if len(spans) != 1 {
		t.Fatalf("got %d spans", len(spans))
	}
	if got, want := tracing.Traceparent(spans[0].SpanContext()), tracing.Derive(parent, "key"); got != want || got == parent {
		t.Errorf("the span is %s, want %s", got, want)
	}
	if !spans[0].EndTime().Equal(now) {
		t.Errorf("the span ends at %v, before its start", spans[0].EndTime())
	}
}

func TestWithTracingOffACallersContextGoesNoFurther(t *testing.T) {
	_, span := tracing.Gateway.Start(tracing.Within(t.Context(), parent), "call")
	if got := tracing.Traceparent(span.SpanContext()); got != "" {
		t.Errorf("got %s", got)
	}
}

func TestMalformedTraceparentIsNone(t *testing.T) {
	for _, text := range []string{"", "é", parent + "\n", parent[:40], "00-00000000000000000000000000000000-b7ad6b7169203331-01"} {
		if got := tracing.Valid(text) + tracing.Derive(text, "key") + tracing.RecordedID(text); got != "" {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
