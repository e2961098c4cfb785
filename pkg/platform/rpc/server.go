package rpc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
)

// ShutdownGrace is how long calls in flight may go on once a server is told to stop.
const ShutdownGrace = 2 * time.Second

// Server is a gRPC server on which a panic fails one call and not the process.
type Server struct {
	*grpc.Server
	logger     *slog.Logger
	closing    context.Context
	endStreams context.CancelFunc
}

// NewServer makes a server. Interceptors among the options run inside its own.
func NewServer(logger *slog.Logger, options ...grpc.ServerOption) *Server {
	s := &Server{logger: logger}
	s.closing, s.endStreams = context.WithCancel(context.Background())
	s.Server = grpc.NewServer(append([]grpc.ServerOption{
		grpc.MaxRecvMsgSize(MaxMessageSize),
		grpc.MaxSendMsgSize(MaxMessageSize),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingAfter / 2, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
		grpc.ChainUnaryInterceptor(s.guardCall, s.injectFaults),
		grpc.ChainStreamInterceptor(s.guardStream),
	}, options...)...)
	return s
}

// ManyQuietClients suits a server on which each of thousands of clients holds a connection for its
// heartbeats, which make pings needless. The window is fixed because gRPC sizes it by pings too.
func ManyQuietClients() []grpc.ServerOption {
	const buffer, window = 4 << 10, 1 << 20
	return []grpc.ServerOption{
		grpc.ReadBufferSize(buffer), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 3 * pingAfter, Timeout: pingTimeout}),
	}
}

// Run serves on the listener until ctx ends, and then shuts the whole server down: streams end at
// once, and other calls get [ShutdownGrace]. It returns when every handler has.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	served := make(chan error, 1)
	go func() { served <- s.Serve(listener) }()
	var err error
	select {
	case err = <-served:
		s.shutDown()
	case <-ctx.Done():
		s.shutDown()
		err = <-served
	}
	if err != nil && !errors.Is(err, grpc.ErrServerStopped) {
		return fmt.Errorf("serve gRPC on %s: %w", listener.Addr(), err)
	}
	return nil
}

func (s *Server) shutDown() {
	s.EndStreams()
	defer time.AfterFunc(ShutdownGrace, s.Stop).Stop()
	s.GracefulStop()
}

// EndStreams fails every stream, now and from now on, with UNAVAILABLE, which tells its client to
// resume elsewhere. A watch would otherwise hold a shutdown up for as long as its workflow runs.
func (s *Server) EndStreams() { s.endStreams() }

func (s *Server) guardCall(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	defer s.recoverPanic(info.FullMethod, &err)
	return handle(ctx, request)
}

func (s *Server) guardStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	defer s.recoverPanic(info.FullMethod, &err)
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()

	err = handle(service, streamWithContext{stream, ctx})
	if err != nil && s.closing.Err() != nil {
		return status.Error(codes.Unavailable, "the server is shutting down")
	}
	return err
}

func (s *Server) recoverPanic(method string, err *error) {
	if cause := recover(); cause != nil {
		s.logger.Error("a call panicked", "method", method, "panic", cause, "stack", string(debug.Stack()))
		*err = status.Error(codes.Internal, "Landfall met a fault of its own; the server's log has the details")
	}
}

type streamWithContext struct {
	grpc.ServerStream
	ctx context.Context
}

func (s streamWithContext) Context() context.Context { return s.ctx }
