// Package monitoring owns the orchestrator's spans, metrics and log lines about workflows. It works
// from committed records alone, and changes no decision.
package monitoring

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/telemetry"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/custommetrics"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

const meter = metrics.Meter("orchestrator")

var (
	endings   = meter.Counter("landfall.workflows.ended", "{workflow}", "Workflows that have ended, by phase and cause.")
	durations = meter.Seconds("landfall.workflow.duration", "From a workflow's submission, or its manual retry, to its end.",
		1, 5, 15, 60, 300, 900, 3600, 4*3600, 24*3600)
)

// customMetrics is one for the process, as /metrics is.
var customMetrics = sync.OnceValue(func() *custommetrics.Set {
	set := &custommetrics.Set{}
	telemetry.Register(set)
	return set
})

// Reconciled is called after a reconciliation has committed, so one that is computed twice is counted once.
func Reconciled(changes engine.Changes) {
	run := execution{changes.Run}
	if run.recorded() {
		for _, node := range changes.Settled {
			run.traceNode(node, time.Time{})
		}
	}
	if changes.Ended {
		run.traceWorkflow(time.Time{})
		run.recordEnding()
	}
	for _, sample := range changes.Samples {
		if err := customMetrics().Record(run.Workflow.Uid, sample, time.Now()); err != nil {
			slog.Warn("a custom metric is left out", "workflow", run.Workflow.Name, "metric", sample.Name, "error", err)
		}
	}
}

func (e execution) recordEnding() {
	ctx, w := tracing.Within(context.Background(), e.spanOf("")), e.Workflow
	took := w.FinishedAt.AsTime().Sub(e.start())
	endings.Add(ctx, 1, outcome(w.Phase, w.Cause))
	durations.Record(ctx, max(took, 0).Seconds(), metric.WithAttributes(metrics.Label("phase", w.Phase)))
	slog.InfoContext(ctx, "workflow ended", "namespace", w.Namespace, "workflow", w.Name,
		"phase", metrics.Name(w.Phase), "cause", metrics.Name(w.Cause), "seconds", took.Round(time.Millisecond).Seconds())
}

func outcome(phase landfallv1.Phase, cause landfallv1.Cause) metric.MeasurementOption {
	return metric.WithAttributes(metrics.Label("phase", phase), metrics.Label("cause", cause))
}

// initCounters makes each series exist from the start, at 0.
func initCounters(ctx context.Context) {
	endings.Add(ctx, 0, outcome(landfallv1.Phase_PHASE_SUCCEEDED, landfallv1.Cause_CAUSE_UNSPECIFIED))
	for cause := range landfallv1.Cause_name {
		if cause != 0 {
			endings.Add(ctx, 0, outcome(landfallv1.Phase_PHASE_FAILED, landfallv1.Cause(cause)))
			endings.Add(ctx, 0, outcome(landfallv1.Phase_PHASE_ERROR, landfallv1.Cause(cause)))
		}
	}
}

// StopLiveGauges stops the real-time gauges of the runs that another replica has ended or deleted.
func StopLiveGauges(ctx context.Context, db *database.DB) {
	for _, uid := range customMetrics().LiveRuns() {
		if run, err := store.RunByUID(db.Read(ctx), uid); errors.Is(err, store.ErrNotFound) {
			customMetrics().Stop(uid, time.Now())
		} else if finished := run.GetWorkflow().GetFinishedAt(); finished != nil {
			customMetrics().Stop(uid, finished.AsTime())
		}
	}
}
