// Package metrics owns how services make their instruments. They record nothing until package
// telemetry has been started.
//
// A label's values come from an enum or a fixed list, never from a user: no namespace, workflow or pod.
package metrics

import (
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// readTimeout keeps a database that is down from holding up the other metrics.
const readTimeout = 3 * time.Second

// Meter makes the instruments of one part of Landfall.
type Meter string

func (m Meter) meter() metric.Meter { return otel.Meter("landfall/" + string(m)) }

// Counter makes a counter. Start each series with an Add of 0, or its first rise will not show as one.
func (m Meter) Counter(name, unit, help string) metric.Int64Counter {
	return usable(m.meter().Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(help)))
}

// Seconds makes a histogram of durations, with the upper bounds of its buckets.
func (m Meter) Seconds(name, help string, bounds ...float64) metric.Float64Histogram {
	return usable(m.meter().Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(help), metric.WithExplicitBucketBoundaries(bounds...)))
}

// Gauge makes a gauge for [Meter.Publish].
func (m Meter) Gauge(name, unit, help string) metric.Float64ObservableGauge {
	return usable(m.meter().Float64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(help)))
}

// Publish has read give the gauges' values whenever those are scraped or exported, until ctx ends.
func (m Meter) Publish(ctx context.Context, read metric.Callback, gauges ...metric.Observable) {
	registration := usable(m.meter().RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		if err := read(ctx, observer); err != nil {
			otel.Handle(err) // To return it would cost the export all other metrics too.
		}
		return nil
	}, gauges...))
	<-ctx.Done()
	if registration != nil {
		_ = registration.Unregister() // It cannot fail in the SDK.
	}
}

// usable logs a fault in an instrument, which OpenTelemetry returns all the same.
func usable[T any](instrument T, err error) T {
	if err != nil {
		otel.Handle(err)
	}
	return instrument
}

// Name is an enum's value as a label has it: "oom_killed" for CAUSE_OOM_KILLED, and "none" for the zero value.
func Name(value protoreflect.Enum) string {
	values := value.Descriptor().Values()
	found := values.ByNumber(value.Number())
	switch {
	case value.Number() == 0:
		return "none"
	case found == nil: // It comes from a newer build.
		return "other"
	}
	prefix := strings.TrimSuffix(string(values.ByNumber(0).Name()), "UNSPECIFIED")
	return strings.ToLower(strings.TrimPrefix(string(found.Name()), prefix))
}

// Label is a label whose value is an enum's.
func Label(key string, value protoreflect.Enum) attribute.KeyValue {
	return attribute.String(key, Name(value))
}
