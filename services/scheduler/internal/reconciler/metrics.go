package reconciler

import (
	"context"

	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
)

const meter = metrics.Meter("scheduler")

type instruments struct {
	fates    metric.Int64Counter
	lateness metric.Float64Histogram
}

func newInstruments(ctx context.Context) instruments {
	i := instruments{
		fates: meter.Counter("landfall.cron.slots", "{slot}", "Slots of cron workflows that were given a fate."),
		lateness: meter.Seconds("landfall.cron.lateness", "From the instant of a scheduled slot to the creation of its run.",
			.01, .05, .1, .25, 1, 5, 15, 60, 300, 3600),
	}
	for _, fate := range []landfallv1.Fate{landfallv1.Fate_FATE_STARTED, landfallv1.Fate_FATE_SKIPPED, landfallv1.Fate_FATE_MISSED} {
		i.fates.Add(ctx, 0, metric.WithAttributes(metrics.Label("fate", fate)))
	}
	return i
}

// record is called after a reconciliation has committed.
func (i instruments) record(cron *ledger.Cron) {
	ctx := context.Background()
	for fate, count := range cron.Settled {
		i.fates.Add(ctx, count, metric.WithAttributes(metrics.Label("fate", fate)))
	}
	for _, late := range cron.Lateness {
		i.lateness.Record(ctx, max(late, 0).Seconds())
	}
}
