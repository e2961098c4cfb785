package outbox

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
)

const meter = metrics.Meter("outbox")

// publish measures the table, and so what all replicas have left undelivered, until ctx ends.
func (o *Outbox[M]) publish(ctx context.Context) {
	undelivered := meter.Gauge("landfall.outbox.messages", "{message}", "Messages that their receiver has yet to acknowledge.")
	age := meter.Gauge("landfall.outbox.oldest", "s", "The age of the oldest undelivered message, or 0.")
	label := metric.WithAttributes(attribute.String("outbox", o.table))
	meter.Publish(ctx, func(ctx context.Context, observer metric.Observer) error {
		var count, oldest int64
		now := time.Now().UnixMicro()
		err := o.db.Read(ctx).Get(`SELECT COUNT(*), COALESCE(MIN(created_at), $1) FROM `+o.table, now).Scan(&count, &oldest)
		if err != nil {
			return fmt.Errorf("measure %s: %w", o.table, err)
		}
		observer.ObserveFloat64(undelivered, float64(count), label)
		observer.ObserveFloat64(age, (time.Duration(max(now-oldest, 0)) * time.Microsecond).Seconds(), label)
		return nil
	}, undelivered, age)
}
