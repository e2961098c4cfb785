package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/services/gateway"
	"github.com/landfall-workflows/landfall/services/orchestrator"
	"github.com/landfall-workflows/landfall/services/podmanager"
	"github.com/landfall-workflows/landfall/services/scheduler"
)

func (s *Server) addServices(ctx context.Context) error {
	add := map[Service]func(context.Context) error{
		Orchestrator: s.addOrchestrator,
		PodManager:   s.addPodManager,
		Collector:    s.addCollector,
		Scheduler:    s.addScheduler,
		Gateway:      s.addGateway,
		Intake:       s.addIntake,
	}
	for _, service := range s.options.Services {
		if err := add[service](ctx); err != nil {
			return fmt.Errorf("start the %s: %w", service, err)
		}
	}
	return nil
}

func (s *Server) addOrchestrator(ctx context.Context) error {
	var objects landfallv1.ObjectServiceClient
	if !s.options.runs(PodManager) { // Otherwise that serves them itself, at the orchestrator's address.
		objects = landfallv1.NewObjectServiceClient(s.peers[PodManager])
	}
	service, err := orchestrator.New(ctx, orchestrator.Options{
		DB:         s.db,
		Config:     s.config.OrchestratorConfig,
		PodManager: podmanagerv1.NewPodManagerServiceClient(s.peers[PodManager]),
		Objects:    objects,
		Scheduler:  schedulerv1.NewSchedulerServiceClient(s.peers[Scheduler]),
	})
	if err != nil {
		return err
	}
	s.orchestrator = service
	service.Register(s.internal)
	s.workers = append(s.workers, service.Run)
	return nil
}

func (s *Server) addPodManager(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil && s.options.Runtime != KubernetesRuntime {
		return fmt.Errorf("find this program, which is also the executor: %w", err)
	}
	env, err := s.options.passedEnv()
	if err := cmp.Or(err, podmanager.CheckContext(s.options.Context)); err != nil {
		return usage.Wrap(err)
	}
	allowed, err := podmanager.Allow(s.options.Allow)
	if err != nil {
		return usage.Wrap(err)
	}
	address, exact := s.options.installationAddress()
	if s.options.Runtime != KubernetesRuntime {
		// It shares no pods with a copy of itself, but may share an artifact store.
		if _, err := s.db.Installation(ctx, address, func() bool { return false }); err != nil {
			return err
		}
	}
	service, err := podmanager.New(ctx, podmanager.Options{
		DB:              s.db,
		Config:          s.config.PodManagerConfig,
		Collector:       collectorv1.NewCollectorServiceClient(s.peers[Collector]),
		Runtime:         s.options.Runtime,
		LastRuntime:     s.lastRuntime,
		Confinement:     s.options.chosen.confinement,
		Address:         address,
		AddressIsExact:  exact,
		ExecutorImage:   s.options.ExecutorImage,
		ExecutorCommand: []string{self, "executor"},
		ToolboxCommand:  []string{self, "toolbox"},
		DataDir:         s.options.DataDir,
		Env:             env,
		Allowed:         allowed,
		Temporary:       s.options.temporary,
		DigestKey:       digestKey,
		KubeContext:     s.options.Context,
		KeepsObjects:    !s.options.temporary,
		Secrets:         s.options.secrets,
		ConfigMaps:      s.options.configMaps,
	})
	if err != nil {
		return err
	}
	s.podManager = service
	service.Register(s.internal)
	s.workers = append(s.workers, service.Run)
	return nil
}

func (s *Server) addCollector(ctx context.Context) error {
	listener, err := s.options.listenForExecutors()
	if err != nil {
		return err
	}
	listener, identity, err := s.secure(listener, "h2")
	if err != nil {
		return err
	}
	// A server of their own, so that executors can reach nothing else.
	forExecutors := rpc.NewServer(slog.Default(), rpc.ManyQuietClients()...)
	s.serve(forExecutors, listener)
	address, err := s.options.advertisedAddress(listener)
	if err != nil {
		return err
	}
	installationAddress, _ := s.options.installationAddress()
	service, err := collector.New(ctx, s.withLocalHooks(collector.Options{
		DB:                  s.db,
		Config:              s.config.CollectorConfig,
		Orchestrator:        orchestratorv1.NewOrchestratorServiceClient(s.peers[Orchestrator]),
		Retention:           orchestratorv1.NewRetentionServiceClient(s.peers[Orchestrator]),
		Address:             address,
		Replica:             replicaAddress(listener),
		InstallationAddress: installationAddress,
		Identity:            identity,
		DataDir:             s.options.stateDir(),
	}))
	if err != nil {
		return err
	}
	s.collector = service
	service.Register(s.internal)
	service.RegisterForExecutors(forExecutors)
	s.workers = append(s.workers, service.Run)
	slog.Info("listening for executors", "address", listener.Addr().String(), "advertised", address)
	return nil
}

func (s *Server) addScheduler(ctx context.Context) error {
	service, err := scheduler.New(ctx, scheduler.Options{DB: s.db, Config: s.config.SchedulerConfig, Orchestrator: s.peers[Orchestrator]})
	if err != nil {
		return err
	}
	service.Register(s.internal)
	s.workers = append(s.workers, service.Run)
	return nil
}

func (s *Server) addGateway(ctx context.Context) (err error) {
	options := gateway.Options{Orchestrator: s.peers[Orchestrator], Collector: s.peers[Collector], Scheduler: s.peers[Scheduler], Logger: slog.Default()}
	if s.options.Listen != "" {
		if options.Listener, err = listen("--listen", s.options.Listen); err != nil {
			return err
		}
		s.closers = append(s.closers, options.Listener)
		if err := s.checkExposure(options.Listener); err != nil {
			return err
		}
		if options.TLS, err = s.gatewayTLS(options.Listener); err != nil {
			return err
		}
		options.Config = s.config.GatewayConfig // Without a port, the only caller is this process.
		slog.Info("listening for clients and browsers", "address", options.Listener.Addr().String(), "tls", options.TLS != nil)
	}
	service, err := gateway.New(ctx, options)
	if err != nil {
		return err
	}
	s.api = service.Conn()
	s.frontends = append(s.frontends, service.Run)
	return nil
}
