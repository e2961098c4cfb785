// Package tracing owns how services make spans, and how a span's context is written down.
//
// A workflow outlives processes, so its spans are not held open in memory. A context is kept as a
// W3C traceparent, in records and in messages. The ID of a span that lasts follows from a key
// ([Derive]), so any replica can name it as a parent while it is open, and can [Tracer.Record] it
// from stored times once it has ended.
//
// Nothing is recorded until [Install] is called, and an empty traceparent means "not traced".
package tracing

import (
	"context"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// Tracer makes the spans of one part of Landfall.
type Tracer string

// The parts, each of which is a service in a trace.
const (
	Gateway      Tracer = "gateway"
	Scheduler    Tracer = "scheduler"
	Orchestrator Tracer = "orchestrator"
	PodManager   Tracer = "pod-manager"
	Collector    Tracer = "collector"
	Executor     Tracer = "executor"
)

// Tracers lists them all.
var Tracers = []Tracer{Gateway, Scheduler, Orchestrator, PodManager, Collector, Executor}

var installed atomic.Pointer[map[Tracer]trace.Tracer]

// Install turns tracing on, or with nil off. The tracers must take their IDs from [IDs].
func Install(tracers map[Tracer]trace.Tracer) { installed.Store(&tracers) }

func (t Tracer) backend() trace.Tracer {
	if tracers := installed.Load(); tracers != nil {
		return (*tracers)[t]
	}
	return nil
}

// Start begins a span that this process will end, under the one in ctx or else in a new trace.
// With tracing off, the span has no context.
func (t Tracer) Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	if tracer := t.backend(); tracer != nil {
		return tracer.Start(ctx, name, options...)
	}
	return ctx, noop.Span{}
}

// End ends a span, as failed if there is an error.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}

// Span is work that has ended.
type Span struct {
	// Parent is a traceparent.
	Parent string
	// Key gives the span the ID that Derive does. With none, its ID is random.
	Key        string
	Name       string
	Start, End time.Time
	// Failure is why the work went wrong, if it did.
	Failure    string
	Attributes []attribute.KeyValue
}

// Record exports a span, unless it has no parent.
func (t Tracer) Record(span Span) {
	tracer := t.backend()
	if tracer == nil || span.Parent == "" {
		return
	}
	ctx := context.WithValue(Within(context.Background(), span.Parent), spanKey{}, span.Key)
	_, recorded := tracer.Start(ctx, span.Name, trace.WithTimestamp(span.Start), trace.WithAttributes(span.Attributes...))
	if span.Failure != "" {
		recorded.SetStatus(codes.Error, span.Failure)
	}
	if span.End.Before(span.Start) { // The two may come from different clocks.
		span.End = span.Start
	}
	recorded.End(trace.WithTimestamp(span.End))
}
