//go:build unix

package telemetry_test

import (
	"context"
	"encoding/hex"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	metricsv1 "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonv1 "go.opentelemetry.io/proto/otlp/common/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/test/harness"
)

// receiver takes OTLP, by the official protos, from the processes that the test starts after it.
type receiver struct {
	mu      sync.Mutex
	spans   []span
	metrics []string
}

type traceService struct {
	tracev1.UnimplementedTraceServiceServer
	*receiver
}

type metricsService struct {
	metricsv1.UnimplementedMetricsServiceServer
	*receiver
}

func receiveGRPC(t *testing.T) *receiver {
	r, server := &receiver{}, grpc.NewServer()
	tracev1.RegisterTraceServiceServer(server, traceService{receiver: r})
	metricsv1.RegisterMetricsServiceServer(server, metricsService{receiver: r})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	exportTo(t, "http://"+listener.Addr().String(), "grpc")
	return r
}

// receiveHTTP wants TLS and a key, as a hosted backend would.
func receiveHTTP(t *testing.T) *receiver {
	r, routes := &receiver{}, http.NewServeMux()
	routes.Handle("POST /v1/traces", overHTTP(t, &tracev1.ExportTraceServiceRequest{}, traceService{receiver: r}.Export))
	routes.Handle("POST /v1/metrics", overHTTP(t, &metricsv1.ExportMetricsServiceRequest{}, metricsService{receiver: r}.Export))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if key := request.Header.Get("X-Key"); key != "open sesame" {
			t.Errorf("%s came with the key %q", request.URL, key)
		}
		routes.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	ca := filepath.Join(t.TempDir(), "ca.crt")
	harness.Check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", ca)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-key=open%20sesame")
	exportTo(t, server.URL, "")
	return r
}

func overHTTP[In, Out proto.Message](t *testing.T, empty In, export func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		request := proto.CloneOf(empty)
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // A process that shuts down cuts its periodic export short.
		}
		if err := proto.Unmarshal(body, request); err != nil {
			t.Errorf("%s: %v", r.URL, err)
		}
		_, _ = export(r.Context(), request)
	}
}

func exportTo(t *testing.T, endpoint, protocol string) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "20")
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "200")
}

func (s traceService) Export(_ context.Context, request *tracev1.ExportTraceServiceRequest) (*tracev1.ExportTraceServiceResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, got := range scope.GetSpans() {
				s.spans = append(s.spans, span{
					trace: hex.EncodeToString(got.GetTraceId()), id: hex.EncodeToString(got.GetSpanId()), parent: hex.EncodeToString(got.GetParentSpanId()),
					service: textOf(resource.GetResource().GetAttributes(), "service.name"), name: got.GetName(),
					node: textOf(got.GetAttributes(), "landfall.node.id"), pod: textOf(got.GetAttributes(), "k8s.pod.name"),
					failure: got.GetStatus().GetMessage(), start: got.GetStartTimeUnixNano(), end: got.GetEndTimeUnixNano(),
				})
			}
		}
	}
	return &tracev1.ExportTraceServiceResponse{}, nil
}

func textOf(attributes []*commonv1.KeyValue, key string) string {
	for _, attribute := range attributes {
		if attribute.GetKey() == key {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}

func (s metricsService) Export(_ context.Context, request *metricsv1.ExportMetricsServiceRequest) (*metricsv1.ExportMetricsServiceResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, resource := range request.GetResourceMetrics() {
		for _, scope := range resource.GetScopeMetrics() {
			for _, metric := range scope.GetMetrics() {
				if !slices.Contains(s.metrics, metric.GetName()) {
					s.metrics = append(s.metrics, metric.GetName())
				}
			}
		}
	}
	return &metricsv1.ExportMetricsServiceResponse{}, nil
}

func (r *receiver) metricNames() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.metrics)
}

// trace gives the spans of a trace that have come so far, or with no ID those of all.
func (r *receiver) trace(id string) trace {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.spans), func(s span) bool { return id != "" && s.trace != id })
}
