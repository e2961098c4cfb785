// Package telemetry owns the export of what packages metrics and tracing record: to Prometheus, and
// over OTLP as the standard OTEL_* variables say.
//
// With neither asked for, nothing is installed or dialled. A variable that makes no sense, or a
// receiver that is down, is logged and stops nothing else.
package telemetry

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/landfall-workflows/landfall/pkg/platform/version"
)

// flushTimeout is how long a receiver that is down may hold up the end of the process.
const flushTimeout = 2 * time.Second

// Telemetry is the export of one process.
type Telemetry struct {
	// registry is nil unless the metrics are to be scraped.
	registry  *prometheus.Registry
	instance  string
	shutdowns []func(context.Context) error
}

// Start installs the process's exporters. If scraped is set, [Telemetry.Serve] may follow.
func Start(ctx context.Context, scraped bool) (*Telemetry, error) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	t := &Telemetry{instance: uuid.NewString()}
	if err := t.startMetrics(ctx, scraped); err != nil {
		return nil, err
	}
	t.startTraces(ctx)
	return t, nil
}

// Close sends what is left. It never fails, since lost telemetry is no fault of the work.
func (t *Telemetry) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var flushes sync.WaitGroup
	for _, shutdown := range t.shutdowns {
		flushes.Go(func() {
			if err := shutdown(ctx); err != nil {
				warn(err)
			}
		})
	}
	flushes.Wait()
	return nil
}

func warn(err error) { slog.Warn("telemetry is being lost", "error", err) }

// resource describes the process. OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES win over its defaults.
func (t *Telemetry) resource(ctx context.Context, service string) *resource.Resource {
	described, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", service),
		attribute.String("service.version", version.String()),
		attribute.String("service.instance.id", t.instance),
	), resource.WithFromEnv())
	if err != nil {
		warn(err) // The attributes that could be read are there.
	}
	return described
}
