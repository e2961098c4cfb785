// Package orchestrator is the service that decides what runs next. It owns workflows and their
// nodes, orders pods from the pod-manager, and hears from the collector how attempts went.
// It never talks to Kubernetes.
//
// The decisions are in internal/engine, and the shell that commits them in internal/runner. This
// package is the gRPC surface.
package orchestrator

import (
	"context"
	"fmt"

	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/restrict"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Options are what the service is made from.
type Options struct {
	DB         *database.DB
	PodManager podmanagerv1.PodManagerServiceClient
	// Scheduler may be nil if no slot is ever started.
	Scheduler schedulerv1.SchedulerServiceClient
	Config    Config
}

// Service is the orchestrator.
type Service struct {
	db           *database.DB
	runner       *runner.Runner
	podManager   podmanagerv1.PodManagerServiceClient
	scheduler    schedulerv1.SchedulerServiceClient
	defaults     *spec.Workflow
	restrictions restrict.Rules
	archive      archive.Policy
	// eventWorkers evaluate the expressions of event bindings.
	eventWorkers *worker.Pool
}

// New migrates the orchestrator's tables and returns the service.
func New(ctx context.Context, options Options) (*Service, error) {
	rules, err := options.Config.runnerOptions()
	if err != nil {
		return nil, err
	}
	if err := options.Config.WorkflowRestrictions.Validate(); err != nil {
		return nil, fmt.Errorf("the config: workflowRestrictions.%w", err)
	}
	if err := store.Migrate(ctx, options.DB); err != nil {
		return nil, err
	}
	rules.PodManager, rules.Scheduler = options.PodManager, options.Scheduler
	runs := runner.New(options.DB, rules)
	if err := runs.LoadNamespaceLimits(ctx); err != nil {
		return nil, err
	}
	return &Service{
		db: options.DB, runner: runs, podManager: options.PodManager, scheduler: options.Scheduler, eventWorkers: worker.NewPool(),
		defaults: options.Config.WorkflowDefaults, restrictions: options.Config.WorkflowRestrictions, archive: rules.Archive,
	}, nil
}

// Register adds the orchestrator's gRPC services to a server that its peers reach.
func (s *Service) Register(server grpc.ServiceRegistrar) {
	landfallv1.RegisterWorkflowServiceServer(server, &workflowServer{Service: s})
	landfallv1.RegisterTemplateServiceServer(server, &templateServer{Service: s})
	landfallv1.RegisterEventServiceServer(server, &eventServer{Service: s})
	landfallv1.RegisterSemaphoreServiceServer(server, &semaphoreServer{Service: s})
	landfallv1.RegisterDoctorServiceServer(server, &doctorServer{Service: s})
	orchestratorv1.RegisterOrchestratorServiceServer(server, &peerServer{Service: s})
	orchestratorv1.RegisterLockServiceServer(server, &lockServer{Service: s})
	orchestratorv1.RegisterRetentionServiceServer(server, &retentionServer{Service: s})
	orchestratorv1.RegisterSlotServiceServer(server, &slotServer{Service: s})
}

// Run does the service's background work until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.runner.Run(ctx)
	return nil
}

type workflowServer struct {
	landfallv1.UnimplementedWorkflowServiceServer
	*Service
}

type peerServer struct {
	orchestratorv1.UnimplementedOrchestratorServiceServer
	*Service
}
