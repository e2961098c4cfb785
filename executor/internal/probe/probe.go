// Package probe runs a container's probes as the kubelet would, for the runtimes that have none.
package probe

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// period takes the place of periodSeconds: on one's own machine, ten seconds would be a long wait.
const period = 250 * time.Millisecond

// Await returns once the probe has passed, or has failed for good.
func Await(p startup.Probe) (passed bool) {
	time.Sleep(p.Delay)
	if p.Lasting {
		follow(p)
		return false
	}
	deadline := time.Now().Add(time.Duration(p.Failures) * p.Period)
	for passes := int32(0); ; time.Sleep(period) {
		if passes++; !check(p) {
			passes = 0
		} else if passes >= p.Passes {
			return true
		}
		if passes == 0 && p.Failures > 0 && !time.Now().Before(deadline) {
			return false
		}
	}
}

// follow returns once the probe has failed too often in a row.
func follow(p startup.Probe) {
	for failures := int32(0); ; time.Sleep(p.Period) {
		if failures++; check(p) {
			failures = 0
		} else if failures >= p.Failures {
			return
		}
	}
}

func check(p startup.Probe) bool {
	ctx, cancel := context.WithTimeout(context.Background(), p.Timeout)
	defer cancel()
	switch {
	case p.URL != "":
		return get(ctx, p.URL, p.Headers)
	case p.TCP != "":
		return connect(ctx, p.TCP)
	case p.GRPC != "":
		return isServing(ctx, p.GRPC, p.Service)
	case len(p.Exec) == 0:
		return true
	}
	return execute(ctx, argv.Build(p.Exec, nil, os.LookupEnv))
}

func execute(ctx context.Context, line argv.Line) bool {
	tree, err := proc.Start(line, os.Stdin, io.Discard, io.Discard)
	if err != nil {
		return false
	}
	defer tree.Close()
	select {
	case code := <-tree.Exited():
		return code == 0
	case <-ctx.Done():
		tree.Kill()
		<-tree.Exited()
		return false
	}
}

// get uses no proxy, and takes a redirect for a pass.
func get(ctx context.Context, url string, headers http.Header) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	if headers != nil {
		request.Header, request.Host = headers, headers.Get("Host")
	}
	transport := http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, // The kubelet checks no certificate either.
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode >= http.StatusOK && response.StatusCode < http.StatusBadRequest
}

func connect(ctx context.Context, address string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

func isServing(ctx context.Context, address, service string) bool {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return false
	}
	defer conn.Close()
	health, _ := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: service})
	return health.GetStatus() == grpc_health_v1.HealthCheckResponse_SERVING
}
