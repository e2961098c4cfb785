// Package server puts Landfall's services together in one process: any of them, or all.
//
// Services always talk over gRPC. Those in one process do so in memory, and a port is opened for
// peers only when a caller runs elsewhere.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/config"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	"github.com/landfall-workflows/landfall/pkg/platform/version"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/services/orchestrator"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// databaseTimeout outlasts the start or failover of a PostgreSQL, after which a pod that had ended would have to wait for its back-off.
const databaseTimeout = 2 * time.Minute

// Server is the services of one process, with their ports open.
type Server struct {
	options Options
	config  config.File
	db      *database.DB
	// lastRuntime is the one that the database has recorded, if any.
	lastRuntime string
	// identity is nil until something needs it.
	identity *trust.Identity

	// internal serves what the services offer to each other, and peers leads to each of them.
	internal *rpc.Server
	peers    map[Service]*grpc.ClientConn
	// api is the gateway's in-memory connection, if it runs here.
	api *grpc.ClientConn
	// These are nil if they run elsewhere.
	orchestrator *orchestrator.Service
	podManager   *podmanager.Service
	collector    *collector.Service

	// A shutdown stops these in order: what takes new work, what does the work, and what that work calls.
	frontends, workers, backends []task
	closers                      []io.Closer
	ready                        atomic.Bool
}

// New opens the database and the ports, and makes the services. [Server.Run] must follow.
func New(ctx context.Context, options Options) (*Server, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	file, err := config.Load(options.ConfigFile)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	s := &Server{options: options.withIntake(file), config: file, internal: rpc.NewServer(slog.Default()), peers: map[Service]*grpc.ClientConn{}}
	for _, step := range []func(context.Context) error{
		s.listenForProbes, s.issueCertificates, s.listenForMetrics, s.openDatabase, s.chooseRuntime, s.connectPeers, s.addServices, s.listenForPeers, s.recordRuntime,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	return s, nil
}

// Run serves until ctx ends or a service fails, and then shuts down and releases everything.
// Steps go on running, and report when the collector is back.
func (s *Server) Run(ctx context.Context) error {
	slog.Info("Landfall is running", "services", s.options.Services, "version", version.String())
	err := runStages(ctx, []task{s.drain}, s.frontends, s.workers, s.backends)
	slog.Info("Landfall has stopped")
	return errors.Join(err, s.close())
}

func (s *Server) close() error {
	var failures []error
	for _, closer := range slices.Backward(s.closers) {
		if err := closer.Close(); !errors.Is(err, net.ErrClosed) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func (s *Server) openDatabase(ctx context.Context) (err error) {
	if !s.options.stores() {
		return nil
	}
	// Steps run in directories of their own, and are given paths in this one.
	if s.options.DataDir, err = filepath.Abs(s.options.DataDir); err == nil {
		err = os.MkdirAll(s.options.DataDir, 0o700)
	}
	if err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	if s.db, err = database.Open(ctx, database.Options{URL: s.options.DatabaseURL(), Temporary: s.options.temporary, StartTimeout: databaseTimeout}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.db)
	for _, service := range s.options.Services {
		if service.stores() {
			err = cmp.Or(err, s.db.Exclusive(string(service)))
		}
	}
	return err
}

// connectPeers makes a client for each service. None connects before its first call.
func (s *Server) connectPeers(context.Context) error {
	pipe := rpc.NewPipe()
	s.serve(s.internal, pipe)
	for _, peer := range Peers {
		conn, err := s.dial(peer, pipe)
		if err != nil {
			return err
		}
		s.peers[peer.Service] = conn
		s.closers = append(s.closers, conn)
	}
	return nil
}

func (s *Server) dial(peer Peer, pipe *rpc.Pipe) (*grpc.ClientConn, error) {
	if s.options.runs(peer.Service) {
		return pipe.Dial()
	}
	identity, err := s.ownIdentity()
	if err != nil {
		return nil, err
	}
	conn, err := rpc.DialPeer(cmp.Or(s.options.PeerAddresses[peer.Service], peer.DefaultAddress), grpc.WithTransportCredentials(credentials.NewTLS(identity.PeerClient())))
	if err != nil {
		return nil, fmt.Errorf("--%s-address: %w", peer.Service, err)
	}
	return conn, nil
}

func (s *Server) listenForPeers(context.Context) error {
	healthpb.RegisterHealthServer(s.internal, health.NewServer())
	for _, address := range s.options.peerListenAddresses() {
		identity, err := s.ownIdentity()
		if err != nil {
			return err
		}
		listener, err := listen("--peer-listen", address)
		if err != nil {
			return err
		}
		// Even on loopback, where another user of the machine could otherwise bypass the gateway.
		s.serve(s.internal, tls.NewListener(listener, identity.PeerServer()))
		slog.Info("listening for peers", "address", listener.Addr().String())
	}
	return nil
}

func (s *Server) serve(server *rpc.Server, listener net.Listener) {
	s.closers = append(s.closers, listener)
	s.backends = append(s.backends, func(ctx context.Context) error { return server.Run(ctx, listener) })
}
