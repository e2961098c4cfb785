package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/telemetry"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/custommetrics"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// customMetrics is one for the process, as /metrics is.
var customMetrics = sync.OnceValue(func() *custommetrics.Set {
	set := &custommetrics.Set{}
	telemetry.Register(set)
	return set
})

// record follows a commit, so a turn that is played twice is counted once.
func record(workflow *landfallv1.Workflow, samples []engine.Sample) {
	for _, sample := range samples {
		if err := customMetrics().Record(workflow.Uid, sample, time.Now()); err != nil {
			slog.Warn("a custom metric is left out", "workflow", workflow.Name, "metric", sample.Name, "error", err)
		}
	}
}

func (r *Runner) stopLiveGauges(ctx context.Context) {
	for _, uid := range customMetrics().LiveRuns() {
		if run, err := store.RunByUID(r.db.Read(ctx), uid); errors.Is(err, store.ErrNotFound) {
			customMetrics().Stop(uid, time.Now())
		} else if finished := run.GetWorkflow().GetFinishedAt(); finished != nil {
			customMetrics().Stop(uid, finished.AsTime())
		}
	}
}
