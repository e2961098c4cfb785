package guard

import (
	"context"
	"path"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
)

var calls = metrics.Meter("gateway").Counter("landfall.api.calls", "{call}", "Calls and streams of the API that have ended, by method and gRPC code.")

// count has bounded labels, since only a method that is served reaches an interceptor.
func count(ctx context.Context, method string, err error) {
	if strings.HasPrefix(method, "/landfall.") {
		calls.Add(ctx, 1, metric.WithAttributes(attribute.String("method", path.Base(method)), attribute.String("code", status.Code(err).String())))
	}
}

func countCall(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	response, err := handle(ctx, request)
	count(ctx, info.FullMethod, err)
	return response, err
}

func countStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	err := handle(service, stream)
	count(stream.Context(), info.FullMethod, err)
	return err
}

// traceCall begins a call's span, which the calls that it makes carry on. The call must have
// been admitted, or anyone could fill the tracing backend.
func traceCall(ctx context.Context, method string) (_ context.Context, end func(error)) {
	ctx, span := tracing.Gateway.Start(tracing.Within(ctx, tracing.Incoming(ctx)), path.Base(method), trace.WithSpanKind(trace.SpanKindServer))
	return tracing.Pass(ctx, tracing.Traceparent(span.SpanContext())), func(err error) {
		if err != nil {
			span.SetStatus(otelcodes.Error, status.Code(err).String()) // The message may quote a manifest.
		}
		span.End()
	}
}
