// Package gateway serves Landfall's public API as gRPC and as HTTP/JSON on one port, with the web UI.
// It stores nothing and holds no business rules.
//
// Every call passes through one gRPC server, whichever way it came: HTTP/JSON is translated into calls
// on an in-memory connection to it. Package guard therefore sees every request, typed. Package relay
// passes most calls on to another service; logapi and explainapi join the answers of several.
package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	"github.com/landfall-workflows/landfall/pkg/platform/version"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
	"github.com/landfall-workflows/landfall/services/gateway/internal/explainapi"
	"github.com/landfall-workflows/landfall/services/gateway/internal/guard"
	"github.com/landfall-workflows/landfall/services/gateway/internal/httpapi"
	"github.com/landfall-workflows/landfall/services/gateway/internal/keepalive"
	"github.com/landfall-workflows/landfall/services/gateway/internal/logapi"
	"github.com/landfall-workflows/landfall/services/gateway/internal/relay"
)

// Options are what a gateway needs.
type Options struct {
	// Listener is where clients connect. With none, the API is offered through [Gateway.Conn] alone.
	Listener     net.Listener
	Orchestrator *grpc.ClientConn
	Collector    *grpc.ClientConn
	Scheduler    *grpc.ClientConn
	Logger       *slog.Logger
	Config       Config
	// TLS, if set, is spoken on the listener.
	TLS *tls.Config
}

// Gateway serves the public API.
type Gateway struct {
	listener net.Listener
	api      *rpc.Server
	pipe     *rpc.Pipe
	conn     *grpc.ClientConn
	web      *http.Server
	routes   map[string]http.Handler
}

// New makes a gateway, which serves nothing until [Gateway.Run].
func New(ctx context.Context, options Options) (*Gateway, error) {
	checks, err := guard.New(options.Config.Auth, options.Config.RateLimit, options.Logger)
	if err != nil {
		return nil, err
	}
	api := rpc.NewServer(options.Logger, append(checks.ServerOptions(), grpc.ChainStreamInterceptor(keepalive.Interceptor))...)
	g := &Gateway{listener: options.Listener, api: api, pipe: rpc.NewPipe()}
	if err := register(api, options); err != nil {
		return nil, err
	}
	if g.conn, err = g.pipe.Dial(); err != nil {
		return nil, err
	}
	if g.listener == nil {
		return g, nil
	}
	if g.routes, err = httpapi.Routes(ctx, g.conn, checks, options.Logger); err != nil {
		return nil, errors.Join(err, g.conn.Close())
	}
	// With tokens, a proxy on this machine may be in front of us under any name.
	address, isTCP := g.listener.Addr().(*net.TCPAddr)
	loopbackOnly := isTCP && address.IP.IsLoopback() && !options.Config.Authenticates()
	g.web = httpapi.NewServer(checks.WrapGRPC(api), g.routes, loopbackOnly, options.Logger)
	if options.TLS != nil {
		g.listener = tls.NewListener(g.listener, options.TLS)
	}
	return g, nil
}

func register(api *rpc.Server, options Options) error {
	orchestrator := relay.Peer{Name: "orchestrator", Conn: options.Orchestrator}
	collector := relay.Peer{Name: "collector", Conn: options.Collector}
	scheduler := relay.Peer{Name: "scheduler", Conn: options.Scheduler}
	workflows, logs := landfallv1.NewWorkflowServiceClient(orchestrator), collectorv1.NewCollectorServiceClient(collector)

	healthpb.RegisterHealthServer(api, health.NewServer())
	reflection.Register(api)
	landfallv1.RegisterInfoServiceServer(api, infoService{auth: options.Config.Auth})
	landfallv1.RegisterLogServiceServer(api, &logapi.Server{Workflows: workflows, Collector: logs})
	landfallv1.RegisterExplainServiceServer(api, &explainapi.Server{Workflows: workflows, Collector: logs, Locks: orchestratorv1.NewLockServiceClient(orchestrator)})
	return errors.Join(
		relay.Register(api, orchestrator,
			landfallv1.WorkflowService_ServiceDesc, landfallv1.TemplateService_ServiceDesc, landfallv1.SemaphoreService_ServiceDesc,
			landfallv1.EventService_ServiceDesc, landfallv1.DoctorService_ServiceDesc, landfallv1.ObjectService_ServiceDesc),
		relay.Register(api, collector, landfallv1.ArtifactService_ServiceDesc),
		relay.Register(api, scheduler, landfallv1.CronService_ServiceDesc),
	)
}

// Conn is an in-memory connection to the public API. It is closed when [Gateway.Run] returns.
func (g *Gateway) Conn() *grpc.ClientConn { return g.conn }

// Run serves until ctx ends. Streams then end at once, and other calls get a moment to finish.
func (g *Gateway) Run(ctx context.Context) error {
	defer g.conn.Close()
	if g.web == nil {
		return g.api.Run(ctx, g.pipe)
	}
	group, ctx := errgroup.WithContext(ctx)
	// Requests in flight on the port need the gRPC server, so it stops last.
	apiCtx, stopAPI := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { return g.api.Run(apiCtx, g.pipe) })
	group.Go(func() error {
		if err := g.web.Serve(g.listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve on %s: %w", g.listener.Addr(), err)
		}
		return nil
	})
	<-ctx.Done()
	g.api.EndStreams()
	g.closeWeb(ctx)
	stopAPI()
	return group.Wait()
}

func (g *Gateway) closeWeb(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rpc.ShutdownGrace)
	defer cancel()
	if g.web.Shutdown(ctx) != nil {
		g.web.Close()
	}
}

type infoService struct {
	landfallv1.UnimplementedInfoServiceServer
	auth access.Config
}

func (s infoService) GetInfo(ctx context.Context, _ *landfallv1.GetInfoRequest) (*landfallv1.GetInfoResponse, error) {
	info := &landfallv1.GetInfoResponse{Version: version.String(), SignInMethods: s.auth.Methods()}
	if oidc := s.auth.OIDC; oidc != nil {
		info.OidcIssuer, info.OidcClientId = oidc.Issuer, oidc.ClientID
	}
	if principal := access.FromContext(ctx); principal != nil {
		info.User, info.Namespaces = principal.User, principal.Namespaces
	}
	return info, nil
}
