package gateway_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway"
)

var (
	quiet = slog.New(slog.DiscardHandler)
	hello = &landfallv1.Workflow{Uid: "uid-1", Namespace: "team", Name: "hello"}
)

// backend plays orchestrator and collector for one workflow, whose logs come one line a page.
type backend struct {
	landfallv1.UnimplementedWorkflowServiceServer
	landfallv1.UnimplementedTemplateServiceServer
	collectorv1.UnimplementedCollectorServiceServer

	end  chan error    // ends a watch
	wake chan struct{} // wakes a waiting read

	mu    sync.Mutex
	lines []string
}

func (b *backend) print(lines ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = append(b.lines, lines...)
}

func (b *backend) SubmitWorkflow(_ context.Context, request *landfallv1.SubmitWorkflowRequest) (*landfallv1.SubmitWorkflowResponse, error) {
	if request.GetManifest() != "" {
		return &landfallv1.SubmitWorkflowResponse{Workflow: hello, Manifest: request.GetNamespace() + "/" + request.GetManifest()}, nil
	}
	refusal, err := status.New(codes.InvalidArgument, "empty").WithDetails(&landfallv1.Problems{Problems: []*landfallv1.Problem{{Field: "spec"}}})
	if err != nil {
		return nil, err
	}
	return nil, refusal.Err()
}

func (b *backend) GetTemplate(_ context.Context, request *landfallv1.GetTemplateRequest) (*landfallv1.GetTemplateResponse, error) {
	return &landfallv1.GetTemplateResponse{Manifest: fmt.Sprintf("%s/%s@%d", request.GetNamespace(), request.GetName(), request.GetRevision())}, nil
}

func (b *backend) WatchWorkflow(request *landfallv1.WatchWorkflowRequest, stream landfallv1.WorkflowService_WatchWorkflowServer) error {
	if request.GetNamespace() != hello.GetNamespace() || request.GetName() != hello.GetName() {
		return status.Error(codes.NotFound, "no such workflow")
	}
	if err := stream.Send(&landfallv1.WatchWorkflowResponse{Workflow: hello}); err != nil {
		return err
	}
	select {
	case err := <-b.end:
		return err
	case <-stream.Context().Done():
		return stream.Context().Err()
	}
}

func (b *backend) ReadLogs(ctx context.Context, request *collectorv1.ReadLogsRequest) (*collectorv1.ReadLogsResponse, error) {
	if request.GetRunUid() != hello.GetUid() {
		return nil, status.Error(codes.Internal, "asked for another run's logs")
	}
	if request.GetWait().AsDuration() > 0 {
		select {
		case <-b.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	next, _ := strconv.Atoi(request.GetCursor())
	if next == len(b.lines) {
		return &collectorv1.ReadLogsResponse{Cursor: request.GetCursor()}, nil
	}
	return &collectorv1.ReadLogsResponse{Lines: []*landfallv1.LogLine{{Text: b.lines[next]}}, Cursor: strconv.Itoa(next + 1), More: next+1 < len(b.lines)}, nil
}

// fixture is a gateway on a loopback port, in front of a backend.
type fixture struct {
	*backend
	address string
	conn    *grpc.ClientConn
	stop    func()
}

func start(t *testing.T) fixture {
	f := fixture{backend: &backend{end: make(chan error, 1), wake: make(chan struct{}, 1)}}
	server, pipe := rpc.NewServer(quiet), rpc.NewPipe()
	landfallv1.RegisterWorkflowServiceServer(server, f.backend)
	landfallv1.RegisterTemplateServiceServer(server, f.backend)
	collectorv1.RegisterCollectorServiceServer(server, f.backend)
	landfallv1.RegisterArtifactServiceServer(server, artifactStore{})
	background(t, func(ctx context.Context) error { return server.Run(ctx, pipe) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	f.address = listener.Addr().String()
	f.stop = background(t, newGateway(t, listener, pipe).Run)
	f.conn, err = rpc.Dial(f.address)
	check(t, err)
	t.Cleanup(func() { f.conn.Close() })
	return f
}

func newGateway(t *testing.T, listener net.Listener, peers *rpc.Pipe) *gateway.Gateway {
	conn, err := peers.Dial()
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	g, err := gateway.New(t.Context(), gateway.Options{Listener: listener, Orchestrator: conn, Collector: conn, Scheduler: conn, Logger: quiet})
	check(t, err)
	return g
}

func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	done := make(chan error)
	go func() { done <- run(ctx) }()
	t.Cleanup(func() {
		stop()
		check(t, <-done)
	})
	return stop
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
