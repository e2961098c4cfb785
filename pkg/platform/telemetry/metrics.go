package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	scrapes "go.opentelemetry.io/otel/exporters/prometheus"
	sdk "go.opentelemetry.io/otel/sdk/metric"
)

const requestTimeout = 30 * time.Second

var custom = prometheus.NewRegistry()

// Register adds metrics whose names are not Landfall's to choose, and so bypass OpenTelemetry.
func Register(collector prometheus.Collector) { custom.MustRegister(collector) }

func (t *Telemetry) startMetrics(ctx context.Context, scraped bool) error {
	var readers []sdk.Option
	if scraped {
		t.registry = prometheus.NewRegistry()
		t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		reader, err := scrapes.New(scrapes.WithRegisterer(t.registry), scrapes.WithoutScopeInfo(), scrapes.WithoutTargetInfo())
		if err != nil {
			return fmt.Errorf("make the Prometheus exporter: %w", err)
		}
		readers = append(readers, sdk.WithReader(reader))
	}
	exporter, ok := connect("METRICS", func(to target) (sdk.Exporter, error) {
		if to.grpc {
			return otlpmetricgrpc.New(ctx, when(to.local, otlpmetricgrpc.WithInsecure())...)
		}
		return otlpmetrichttp.New(ctx, when(to.local, otlpmetrichttp.WithInsecure())...)
	})
	if ok {
		readers = append(readers, sdk.WithReader(sdk.NewPeriodicReader(exporter)))
	}
	if len(readers) > 0 {
		provider := sdk.NewMeterProvider(append(readers, sdk.WithResource(t.resource(ctx, "landfall")))...)
		otel.SetMeterProvider(provider)
		t.shutdowns = append(t.shutdowns, provider.Shutdown)
	}
	return nil
}

// Serve answers GET /metrics, in Prometheus's format, until ctx ends.
func (t *Telemetry) Serve(ctx context.Context, listener net.Listener) error {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{t.registry, custom}, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: routes, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve metrics on %s: %w", listener.Addr(), err)
	}
	return nil
}
