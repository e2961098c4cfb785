package gateway_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
)

// The tokens that a guarded gateway knows. Each user's name is their token's first word.
const (
	rootToken      = "root-s3cret"
	teamToken      = "team-s3cret"
	submitterToken = "submitter-s3cret"
	viewerToken    = "viewer-s3cret"
	otherToken     = "other-s3cret"
)

func staticToken(token, role, namespace string) access.StaticToken {
	name, _, _ := strings.Cut(token, "-")
	return access.StaticToken{
		Name: name, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(token))), Grants: []access.Grant{{Role: role, Namespaces: []string{namespace}}},
	}
}

// guarded is a gateway with authentication, before services that only record the calls that reach them.
type guarded struct {
	*gateway.Gateway

	t       *testing.T
	address string
	conn    *grpc.ClientConn

	mu sync.Mutex
	// reached holds, for each such call, the creator that its service would record.
	reached []string
	log     bytes.Buffer
}

func startGuarded(t *testing.T, limit guard.RateLimit, prepare ...func(*gateway.Gateway)) *guarded {
	return startConfigured(t, gateway.Config{RateLimit: limit, Auth: access.Config{Tokens: []access.StaticToken{
		staticToken(rootToken, "admin", "*"), staticToken(teamToken, "admin", "team"), staticToken(otherToken, "admin", "other"),
		staticToken(submitterToken, "submitter", "team"), staticToken(viewerToken, "viewer", "*"),
	}}}, prepare...)
}

func startConfigured(t *testing.T, config gateway.Config, prepare ...func(*gateway.Gateway)) *guarded {
	g := &guarded{t: t}
	services, pipe := rpc.NewServer(quiet, grpc.UnknownServiceHandler(g.serveAnything)), rpc.NewPipe()
	background(t, func(ctx context.Context) error { return services.Run(ctx, pipe) })
	peers, err := pipe.Dial()
	check(t, err)
	t.Cleanup(func() { peers.Close() })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	g.address = listener.Addr().String()
	g.Gateway, err = gateway.New(t.Context(), gateway.Options{
		Listener: listener, Orchestrator: peers, Collector: peers, Scheduler: peers,
		Logger: slog.New(slog.NewTextHandler(g, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Config: config,
	})
	check(t, err)
	for _, step := range prepare {
		step(g.Gateway)
	}
	background(t, g.Run)
	g.conn, err = rpc.Dial(g.address)
	check(t, err)
	t.Cleanup(func() {
		g.conn.Close()
		if log := g.logText(); strings.Contains(log, "s3cret") {
			t.Errorf("the log has a token:\n%s", log)
		}
	})
	return g
}

func (g *guarded) serveAnything(_ any, stream grpc.ServerStream) error {
	switch method, _ := grpc.MethodFromServerStream(stream); method {
	case landfallv1.WorkflowService_LocateWorkflow_FullMethodName:
		return stream.SendMsg(&landfallv1.LocateWorkflowResponse{Namespace: "team"})
	case landfallv1.WorkflowService_SubmitWorkflow_FullMethodName:
		g.record(stream.Context())
		return stream.SendMsg(&landfallv1.SubmitWorkflowResponse{Workflow: hello})
	case landfallv1.WorkflowService_GetWorkflow_FullMethodName:
		var request landfallv1.GetWorkflowRequest
		if stream.RecvMsg(&request) == nil && request.GetName() == lockWaiter.GetName() {
			return stream.SendMsg(&landfallv1.GetWorkflowResponse{Workflow: lockWaiter})
		}
	case orchestratorv1.LockService_ListAwaitedLocks_FullMethodName:
		return stream.SendMsg(sharedLock)
	case landfallv1.WorkflowService_WatchWorkflow_FullMethodName:
		var request landfallv1.WatchWorkflowRequest
		if stream.RecvMsg(&request) == nil && request.GetName() == "endless" && stream.SendMsg(&landfallv1.WatchWorkflowResponse{}) == nil {
			<-stream.Context().Done()
		}
	}
	g.record(stream.Context())
	return status.Error(codes.NotFound, "the call reached a service")
}

func (g *guarded) record(ctx context.Context) {
	if len(metadata.ValueFromIncomingContext(ctx, "authorization")) > 0 {
		g.t.Error("a token reached a service")
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.reached = append(g.reached, identity.AsCreator(ctx, nil)[spec.LabelCreator])
}

// takeReached gives what has been recorded since it was last called.
func (g *guarded) takeReached() (reached []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	reached, g.reached = g.reached, nil
	return reached
}

func (g *guarded) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.Write(line)
}

func (g *guarded) logText() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.String()
}

func (g *guarded) as(token string) context.Context {
	if token == "" {
		return g.t.Context()
	}
	return metadata.AppendToOutgoingContext(g.t.Context(), "authorization", "Bearer "+token)
}

func (g *guarded) fetch(token, method, path, body string) (code int, text string) {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.t.Context(), method, "http://"+g.address+path, strings.NewReader(body))
	check(g.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	check(g.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	check(g.t, err)
	if bytes.Contains(reply, []byte("s3cret")) {
		g.t.Errorf("%s %s gave back a token: %s", method, path, reply)
	}
	return response.StatusCode, string(reply)
}
