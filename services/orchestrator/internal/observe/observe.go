// Package observe owns what the orchestrator shows of its work: spans, metrics and log lines. It
// works from committed records alone, and changes no decision.
package observe

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/platform/tracing"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

const meter = metrics.Meter("orchestrator")

var (
	endings   = meter.Counter("landfall.workflows.ended", "{workflow}", "Workflows that have ended, by phase and cause.")
	durations = meter.Seconds("landfall.workflow.duration", "From a workflow's submission, or its manual retry, to its end.",
		1, 5, 15, 60, 300, 900, 3600, 4*3600, 24*3600)
)

// Turn follows a turn's commit, so one that is played twice is counted once.
func Turn(changes engine.Changes) {
	run := round{changes.Run}
	if run.recorded() {
		for _, node := range changes.Settled {
			run.traceNode(node, time.Time{})
		}
	}
	if changes.Ended {
		run.traceWorkflow(time.Time{})
		run.noteEnding()
	}
}

func (r round) noteEnding() {
	ctx, w := tracing.Within(context.Background(), r.spanOf("")), r.Workflow
	took := w.FinishedAt.AsTime().Sub(r.start())
	endings.Add(ctx, 1, outcome(w.Phase, w.Cause))
	durations.Record(ctx, max(took, 0).Seconds(), metric.WithAttributes(metrics.Label("phase", w.Phase)))
	slog.InfoContext(ctx, "workflow ended", "namespace", w.Namespace, "workflow", w.Name,
		"phase", metrics.Name(w.Phase), "cause", metrics.Name(w.Cause), "seconds", took.Round(time.Millisecond).Seconds())
}

func outcome(phase landfallv1.Phase, cause landfallv1.Cause) metric.MeasurementOption {
	return metric.WithAttributes(metrics.Label("phase", phase), metrics.Label("cause", cause))
}

func startCounting(ctx context.Context) {
	endings.Add(ctx, 0, outcome(landfallv1.Phase_PHASE_SUCCEEDED, landfallv1.Cause_CAUSE_UNSPECIFIED))
	for cause := range landfallv1.Cause_name {
		if cause != 0 {
			endings.Add(ctx, 0, outcome(landfallv1.Phase_PHASE_FAILED, landfallv1.Cause(cause)))
			endings.Add(ctx, 0, outcome(landfallv1.Phase_PHASE_ERROR, landfallv1.Cause(cause)))
		}
	}
}
