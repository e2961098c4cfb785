package tracing

import (
	"context"
	"crypto/rand"
	"crypto/sha256"

	"go.opentelemetry.io/otel/trace"
)

// Derive is the traceparent of the span with a key, in the trace of another traceparent.
// No two spans of a trace may have one key, and a trace may hold several workflows.
func Derive(traceparent, key string) string {
	if traceparent == "" {
		return ""
	}
	return Traceparent(parse(traceparent).WithSpanID(spanID(key)))
}

func spanID(key string) trace.SpanID {
	sum := sha256.Sum256([]byte(key))
	return trace.SpanID(sum[:8])
}

type spanKey struct{}

// IDs is the SDK's generator of IDs. They are random, but for that of a [Span] with a key.
type IDs struct{}

// NewIDs implements the SDK's IDGenerator.
func (g IDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	var id trace.TraceID
	rand.Read(id[:])
	return id, g.NewSpanID(ctx, id)
}

// NewSpanID implements the SDK's IDGenerator.
func (IDs) NewSpanID(ctx context.Context, _ trace.TraceID) (id trace.SpanID) {
	if key, _ := ctx.Value(spanKey{}).(string); key != "" {
		return spanID(key)
	}
	rand.Read(id[:])
	return id
}
