package probe

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

func TestNetworkProbesPassOnlyOnAHealthyAnswer(t *testing.T) {
	web := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "named" {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer web.Close()
	listener, err := net.Listen("tcp", rpctest.FreeAddress(t))
	if err != nil {
		t.Fatal(err)
	}
	server, address := grpc.NewServer(), listener.Addr().String()
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	expect := func(want bool, p startup.Probe) {
		t.Helper()
		if p.Timeout = time.Minute; check(p) != want {
			t.Errorf("%+v did not give %v", p, want)
		}
	}
	expect(true, startup.Probe{URL: web.URL, Headers: http.Header{"Host": {"named"}}})
	expect(false, startup.Probe{URL: web.URL})
	expect(true, startup.Probe{GRPC: address})
	expect(false, startup.Probe{GRPC: address, Service: "unknown"})
	expect(true, startup.Probe{TCP: address})
	server.Stop()
	expect(false, startup.Probe{TCP: address})
}

func TestAProbeGivesUpOnlyOnceItHasUsedUpItsFailures(t *testing.T) {
	for name, c := range map[string]struct {
		probe startup.Probe
		// answers has a + for each check that passes, and must be used up.
		answers string
		want    bool
	}{
		"readiness":    {startup.Probe{Passes: 1}, "-+", true},
		"slow startup": {startup.Probe{Passes: 1, Failures: 1, Period: time.Hour}, "-+", true},
		"one try":      {startup.Probe{Passes: 1, Failures: 1}, "-", false},
		"liveness":     {startup.Probe{Failures: 2, Lasting: true}, "+-+--", false},
	} {
		var asked atomic.Int32
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if n := int(asked.Add(1)); n > len(c.answers) || c.answers[n-1] == '-' {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		c.probe.URL, c.probe.Timeout = web.URL, time.Minute
		if got := Await(c.probe); got != c.want || int(asked.Load()) != len(c.answers) {
			t.Errorf("%s: got %v after %d checks", name, got, asked.Load())
		}
		web.Close()
	}
}
