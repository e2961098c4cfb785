package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
)

// spanQueue replaces the standard 2,048, which one reconciliation of a wide workflow would overflow.
const spanQueue = 16384

func (t *Telemetry) startTraces(ctx context.Context) {
	exporter, ok := connect("TRACES", func(to target) (sdk.SpanExporter, error) {
		if to.grpc {
			return otlptracegrpc.New(ctx, when(to.local, otlptracegrpc.WithInsecure())...)
		}
		return otlptracehttp.New(ctx, when(to.local, otlptracehttp.WithInsecure())...)
	})
	if !ok {
		return
	}
	batches := sdk.NewBatchSpanProcessor(exporter, when(getenv("OTEL_BSP_MAX_QUEUE_SIZE") == "", sdk.WithMaxQueueSize(spanQueue))...)
	// Each part has a provider, so that a trace names the same services however they share processes.
	tracers := map[tracing.Tracer]trace.Tracer{}
	for _, part := range tracing.Tracers {
		provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(batches), sdk.WithIDGenerator(tracing.IDs{}),
			sdk.WithResource(t.resource(ctx, "landfall-"+string(part))))
		tracers[part] = provider.Tracer("landfall/" + string(part))
	}
	tracing.Install(tracers)
	t.shutdowns = append(t.shutdowns, func(ctx context.Context) error {
		tracing.Install(nil)
		return batches.Shutdown(ctx)
	})
}
