package tracing

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/metadata"
)

// Header carries a traceparent on a user's call, over HTTP and gRPC alike.
const Header = "traceparent"

// Within returns a context whose spans and log lines belong under a traceparent, if that is valid.
func Within(ctx context.Context, traceparent string) context.Context {
	if traceparent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{Header: traceparent})
}

func parse(traceparent string) trace.SpanContext {
	return trace.SpanContextFromContext(Within(context.Background(), traceparent))
}

// Traceparent writes a span's context down. It is empty for a span that has none.
func Traceparent(span trace.SpanContext) string {
	if !span.IsValid() {
		return ""
	}
	return "00-" + span.TraceID().String() + "-" + span.SpanID().String() + "-" + span.TraceFlags().String()
}

// Valid respells a traceparent that a user has given, and is empty if that is none.
func Valid(traceparent string) string { return Traceparent(parse(traceparent)) }

// RecordedID is the ID of a traceparent's trace, if that is sampled.
func RecordedID(traceparent string) string {
	if span := parse(traceparent); span.IsSampled() {
		return span.TraceID().String()
	}
	return ""
}

// Incoming is the traceparent of the call that is being served. It may be empty or invalid.
func Incoming(ctx context.Context) string {
	if values := metadata.ValueFromIncomingContext(ctx, Header); len(values) == 1 {
		return values[0]
	}
	return ""
}

// Pass makes the calls that use the context carry a traceparent, if that is valid. It is for a
// user's call: services send messages in batches, so each of those carries its own.
func Pass(ctx context.Context, traceparent string) context.Context {
	if traceparent = Valid(traceparent); traceparent == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, Header, traceparent)
}
