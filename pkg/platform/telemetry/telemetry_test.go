package telemetry_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"testing"

	"go.opentelemetry.io/otel"

	"github.com/landfall-workflows/landfall/pkg/platform/telemetry"
)

// Packages make their instruments before the process has read its flags.
var early, _ = otel.Meter("test").Int64Counter("landfall.test.events")

func TestServesAnInstrumentThatWasMadeBeforeStart(t *testing.T) {
	metrics, err := telemetry.Start(t.Context(), true)
	check(t, err)
	early.Add(t.Context(), 3)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- metrics.Serve(ctx, listener) }()

	response, err := http.Get("http://" + listener.Addr().String() + "/metrics")
	check(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	check(t, err)
	if !regexp.MustCompile(`(?m)^landfall_test_events_total [1-9]`).Match(page) {
		t.Errorf("the counter is missing from:\n%s", page)
	}
	stop()
	check(t, <-served)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
