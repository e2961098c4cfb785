package rpc_test

import (
	"context"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// probe counts its calls, and panics when asked about the service "panic".
type probe struct {
	healthpb.UnimplementedHealthServer
	calls atomic.Int64
}

func (p *probe) Check(_ context.Context, request *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	if request.GetService() == "panic" {
		panic("as asked")
	}
	p.calls.Add(1)
	return &healthpb.HealthCheckResponse{}, nil
}

func (p *probe) Watch(request *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	response, _ := p.Check(stream.Context(), request)
	if err := stream.Send(response); err != nil {
		return err
	}
	<-stream.Context().Done()
	return stream.Context().Err()
}

func serve(t *testing.T, listener net.Listener) (_ *probe, stop func()) {
	server, service := rpc.NewServer(slog.New(slog.DiscardHandler)), &probe{}
	healthpb.RegisterHealthServer(server, service)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- server.Run(ctx, listener) }()
	t.Cleanup(func() { check(t, <-done) })
	return service, stop
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return listener
}

func connect(t *testing.T, dial func() (*grpc.ClientConn, error)) healthpb.HealthClient {
	conn, err := dial()
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return healthpb.NewHealthClient(conn)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, want codes.Code) {
	t.Helper()
	if status.Code(err) != want {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestPanicFailsOnlyItsOwnCall(t *testing.T) {
	pipe := rpc.NewPipe()
	serve(t, pipe)
	client := connect(t, pipe.Dial)

	_, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{Service: "panic"})
	wantCode(t, err, codes.Internal)
	stream, err := client.Watch(t.Context(), &healthpb.HealthCheckRequest{Service: "panic"})
	check(t, err)
	_, err = stream.Recv()
	wantCode(t, err, codes.Internal)
	_, err = client.Check(t.Context(), &healthpb.HealthCheckRequest{})
	check(t, err)
}

func TestMessagesMayExceedTheDefaultLimitOfGRPC(t *testing.T) {
	pipe := rpc.NewPipe()
	serve(t, pipe)
	_, err := connect(t, pipe.Dial).Check(t.Context(), &healthpb.HealthCheckRequest{Service: strings.Repeat("x", 5<<20)})
	check(t, err)
}

func TestShutdownTellsStreamsToResume(t *testing.T) {
	pipe := rpc.NewPipe()
	_, stop := serve(t, pipe)
	stream, err := connect(t, pipe.Dial).Watch(t.Context(), &healthpb.HealthCheckRequest{})
	check(t, err)
	_, err = stream.Recv()
	check(t, err)

	stop()
	_, err = stream.Recv()
	wantCode(t, err, codes.Unavailable)
	if !strings.Contains(err.Error(), "shutting down") {
		t.Errorf("the stream was cut, not ended: %v", err)
	}
}

func TestCallsReachEveryLiveReplica(t *testing.T) {
	one, two, dead := listen(t), listen(t), rpctest.FreeAddress(t)
	first, _ := serve(t, one)
	second, _ := serve(t, two)
	byName := strings.Replace(two.Addr().String(), "127.0.0.1", "localhost", 1)
	client := connect(t, func() (*grpc.ClientConn, error) {
		return rpc.DialPeer(dead + "," + one.Addr().String() + ", " + byName)
	})

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for first.calls.Load() == 0 || second.calls.Load() == 0 {
		_, err := client.Check(ctx, &healthpb.HealthCheckRequest{})
		check(t, err)
	}
}

func TestOnlyPeersWaitForAnAbsentServer(t *testing.T) {
	address := rpctest.FreeAddress(t)

	_, err := connect(t, func() (*grpc.ClientConn, error) { return rpc.Dial(address) }).Check(t.Context(), &healthpb.HealthCheckRequest{})
	wantCode(t, err, codes.Unavailable)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = connect(t, func() (*grpc.ClientConn, error) { return rpc.DialPeer(address) }).Check(ctx, &healthpb.HealthCheckRequest{})
	wantCode(t, err, codes.DeadlineExceeded)
}

// cutListener hands out connections that swallow what the server writes once cut is set.
type cutListener struct {
	net.Listener
	cut atomic.Bool
}

type cutConn struct {
	net.Conn
	cut *atomic.Bool
}

func (l *cutListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return cutConn{conn, &l.cut}, err
}

func (c cutConn) Write(data []byte) (int, error) {
	if c.cut.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func TestQuietConnectionLastsButCutOneIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipe := rpc.NewPipe()
		listener := &cutListener{Listener: pipe}
		serve(t, listener)
		stream, err := connect(t, pipe.Dial).Watch(t.Context(), &healthpb.HealthCheckRequest{})
		check(t, err)
		_, err = stream.Recv()
		check(t, err)

		time.AfterFunc(time.Hour, func() { listener.cut.Store(true) })
		start := time.Now()
		_, err = stream.Recv()
		wantCode(t, err, codes.Unavailable)
		if late := time.Since(start) - time.Hour; late < 0 || late > 20*time.Second {
			t.Errorf("the stream ended %v after the cut", late)
		}
	})
}

func TestMalformedAddressIsRefused(t *testing.T) {
	for _, address := range []string{"", "localhost", "localhost:0", "localhost:http", "localhost:1,", "http://localhost:1"} {
		if _, err := rpc.Dial(address); err == nil || !strings.Contains(err.Error(), "HOST:PORT") {
			t.Errorf("Dial(%q) gave %v", address, err)
		}
	}
}
