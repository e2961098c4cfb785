// Package gateway is Landfall's front door: it serves the public API as gRPC and as HTTP/JSON on one
// port, with the web UI. It stores nothing and holds no business rules.
//
// Every call passes through one gRPC server, whichever way it came: HTTP/JSON is translated into calls
// on an in-memory connection to it. The guard on that server therefore sees every request, typed.
package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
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
	router   router
}

// httpRoutes holds the HTTP/JSON translation of each public service.
var httpRoutes = []func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error{
	landfallv1.RegisterInfoServiceHandler,
	landfallv1.RegisterWorkflowServiceHandler,
	landfallv1.RegisterTemplateServiceHandler,
	landfallv1.RegisterLogServiceHandler,
	landfallv1.RegisterExplainServiceHandler,
	landfallv1.RegisterDoctorServiceHandler,
	landfallv1.RegisterCronServiceHandler,
	landfallv1.RegisterSemaphoreServiceHandler,
	landfallv1.RegisterEventServiceHandler,
}

// New makes a gateway, which serves nothing until [Gateway.Run].
func New(ctx context.Context, options Options) (*Gateway, error) {
	guard, err := newGuard(options.Config, options.Logger)
	if err != nil {
		return nil, err
	}
	g := &Gateway{listener: options.Listener, api: rpc.NewServer(options.Logger, guard.serverOptions()...), pipe: rpc.NewPipe()}
	landfallv1.RegisterInfoServiceServer(g.api, infoService{auth: options.Config.Auth})
	err = g.register(peer{"orchestrator", options.Orchestrator}, peer{"collector", options.Collector}, peer{"scheduler", options.Scheduler})
	if err != nil {
		return nil, err
	}
	if g.conn, err = g.pipe.Dial(); err != nil {
		return nil, err
	}
	if g.listener == nil {
		return g, nil
	}
	if g.web, err = g.newWebServer(ctx, options, guard); err != nil {
		return nil, errors.Join(err, g.conn.Close())
	}
	if options.TLS != nil {
		g.listener = tls.NewListener(g.listener, options.TLS)
	}
	return g, nil
}

func (g *Gateway) register(orchestrator, collector, scheduler peer) error {
	healthpb.RegisterHealthServer(g.api, health.NewServer())
	reflection.Register(g.api)
	landfallv1.RegisterLogServiceServer(g.api, &logService{
		workflows: landfallv1.NewWorkflowServiceClient(orchestrator),
		collector: collectorv1.NewCollectorServiceClient(collector),
	})
	landfallv1.RegisterExplainServiceServer(g.api, &explainService{
		orchestrator: landfallv1.NewWorkflowServiceClient(orchestrator),
		locks:        orchestratorv1.NewLockServiceClient(orchestrator),
		collector:    collectorv1.NewCollectorServiceClient(collector),
	})
	return errors.Join(
		relay(g.api, &landfallv1.WorkflowService_ServiceDesc, orchestrator),
		relay(g.api, &landfallv1.TemplateService_ServiceDesc, orchestrator),
		relay(g.api, &landfallv1.SemaphoreService_ServiceDesc, orchestrator),
		relay(g.api, &landfallv1.EventService_ServiceDesc, orchestrator),
		relay(g.api, &landfallv1.DoctorService_ServiceDesc, orchestrator),
		relay(g.api, &landfallv1.ArtifactService_ServiceDesc, collector),
		relay(g.api, &landfallv1.CronService_ServiceDesc, scheduler),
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
