package lifecycle

import (
	"cmp"
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

func newEndingCounter(ctx context.Context) metric.Int64Counter {
	endings := metrics.Meter("collector").Counter("landfall.attempts.ended", "{attempt}", "Attempts that have ended, by cause.")
	for cause := range landfallv1.Cause_name {
		endings.Add(ctx, 0, metric.WithAttributes(metrics.Label("cause", landfallv1.Cause(cause))))
	}
	return endings
}

// observeEnding counts and traces an attempt's ending, once that has been committed.
func (w *Writer) observeEnding(state attempt.State) {
	ctx, cause := tracing.Within(context.Background(), state.Traceparent), metrics.Label("cause", state.Ending.GetCause())
	w.endings.Add(ctx, 1, metric.WithAttributes(cause))
	slog.DebugContext(ctx, "attempt ended", "run", state.RunUid, "attempt", state.Id, "cause", cause.Value.AsString())
	if state.Traceparent != "" {
		traceAttempt(state.Attempt)
	}
}

func leaseKey(attemptID string) string { return attemptID + "/lease" }

func commandKey(attemptID, container string) string { return attemptID + "/command/" + container }

// TraceTasks gives each task the traceparent of the span that traceCommand will record for its command.
func TraceTasks(req *collectorv1.OpenAttemptRequest) {
	if req.GetTraceparent() == "" {
		return
	}
	for _, task := range req.GetTasks() {
		task.Traceparent = tracing.Derive(req.GetTraceparent(), commandKey(req.GetAttemptId(), task.GetContainer()))
	}
}

// traceAttempt records the collector's spans, and those of the executors on their behalf.
func traceAttempt(a *recordv1.Attempt) {
	start := tracing.Span{Parent: a.Traceparent, Name: "await claim", Start: a.OpenedAt.AsTime(), End: cmp.Or(a.ClaimedAt, a.Ending.FinishedAt).AsTime()}
	if a.ClaimedAt == nil {
		start.Failure = a.Ending.Message
		tracing.Collector.Record(start)
		return
	}
	tracing.Collector.Record(start)
	tracing.Collector.Record(tracing.Span{
		Parent: a.Traceparent, Key: leaseKey(a.Id), Name: "hold lease", Start: a.ClaimedAt.AsTime(), End: a.Ending.FinishedAt.AsTime(),
	})
	for _, c := range a.Containers {
		if len(c.KeyHash) > 0 {
			traceCommand(a, c)
			traceTransfer(a, c, "prepare inputs", c.GetReport().GetTiming().GetInputs(), landfallv1.Cause_CAUSE_INPUT)
			traceTransfer(a, c, "store outputs", c.GetReport().GetTiming().GetOutputs(), landfallv1.Cause_CAUSE_OUTPUT)
		}
	}
}

func containerSpan(a *recordv1.Attempt, c *recordv1.Container, name string, interval *executorv1.Interval) tracing.Span {
	return tracing.Span{
		Parent: tracing.Derive(a.Traceparent, leaseKey(a.Id)), Name: name, Start: interval.GetStart().AsTime(), End: interval.GetEnd().AsTime(),
		Attributes: []attribute.KeyValue{attribute.String("k8s.container.name", c.Name)},
	}
}

// traceCommand records a span even if the executor died, since the command may have put its own under it.
func traceCommand(a *recordv1.Attempt, c *recordv1.Container) {
	report := c.GetReport()
	ran := report.GetTiming().GetCommand()
	if ran == nil && report.GetTiming() != nil {
		return // It never started.
	}
	ran = cmp.Or(ran, &executorv1.Interval{Start: cmp.Or(c.StartedAt, a.ClaimedAt), End: cmp.Or(c.EndedAt, a.Ending.FinishedAt)})
	span := containerSpan(a, c, "run "+c.Name, ran)
	span.Key = commandKey(a.Id, c.Name)
	switch cause := report.GetCause(); {
	case c.Role == executorv1.Role_ROLE_SIDECAR && a.Ending.Cause == landfallv1.Cause_CAUSE_UNSPECIFIED: // It was stopped, as sidecars are.
	case a.Ending.Cause == landfallv1.Cause_CAUSE_CANCELLED: // Only the orchestrator knows whether that was a failure: daemons end so.
	case report == nil:
		span.Failure = cmp.Or(a.Ending.Message, "its executor made no report")
	case cause != landfallv1.Cause_CAUSE_OUTPUT:
		span.Failure = report.GetMessage()
	}
	if outputs := report.GetOutputs(); outputs != nil && outputs.ExitCode != nil {
		span.Attributes = append(span.Attributes, attribute.Int64("process.exit.code", outputs.GetExitCode()))
	}
	tracing.Executor.Record(span)
}

func traceTransfer(a *recordv1.Attempt, c *recordv1.Container, name string, interval *executorv1.Interval, ownCause landfallv1.Cause) {
	if interval == nil {
		return
	}
	span := containerSpan(a, c, name, interval)
	if c.GetReport().GetCause() == ownCause {
		span.Failure = c.GetReport().GetMessage()
	}
	tracing.Executor.Record(span)
}
