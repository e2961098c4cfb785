package observe

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type gauges struct {
	workflows, attempts, waits, longest metric.Float64ObservableGauge

	db *database.DB
	// mu is for a scrape that meets an export.
	mu     sync.Mutex
	census census
}

// Publish offers the metrics of what is open, until ctx ends. Every replica gives the same values.
func Publish(ctx context.Context, db *database.DB) {
	startCounting(ctx)
	g := &gauges{
		workflows: meter.Gauge("landfall.workflows.open", "{workflow}", "Workflows that have not ended, by phase."),
		attempts:  meter.Gauge("landfall.attempts.open", "{attempt}", "Attempts that have not ended: pending until they are claimed, and then running."),
		waits:     meter.Gauge("landfall.waits.open", "{wait}", "Open workflows and nodes, by what they wait for."),
		longest:   meter.Gauge("landfall.wait.oldest", "s", "The age of the oldest wait for each reason, or 0."),
		db:        db, census: census{},
	}
	meter.Publish(ctx, g.read, g.workflows, g.attempts, g.waits, g.longest)
}

func (g *gauges) read(ctx context.Context, observer metric.Observer) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.census.catchUp(g.db.Read(ctx)); err != nil {
		return fmt.Errorf("count the open workflows: %w", err)
	}
	tally := g.census.tally(time.Now())
	for _, phase := range []landfallv1.Phase{landfallv1.Phase_PHASE_PENDING, landfallv1.Phase_PHASE_RUNNING} {
		label := metric.WithAttributes(metrics.Label("phase", phase))
		observer.ObserveFloat64(g.workflows, float64(tally.workflows[phase]), label)
		observer.ObserveFloat64(g.attempts, float64(tally.attempts[phase]), label)
	}
	for number := range landfallv1.WaitReason_name {
		if reason := landfallv1.WaitReason(number); number != 0 {
			label := metric.WithAttributes(metrics.Label("reason", reason))
			observer.ObserveFloat64(g.waits, float64(tally.waits[reason]), label)
			observer.ObserveFloat64(g.longest, tally.longest[reason].Seconds(), label)
		}
	}
	return nil
}
