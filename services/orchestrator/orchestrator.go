// Package orchestrator is the service that decides what runs next. It owns workflows and their
// nodes, orders pods from the pod-manager, and learns from the collector how attempts went.
// It never talks to Kubernetes.
//
// This package wires together the parts under internal:
//
//   - The packages whose names end in "api" serve one gRPC service each.
//   - admission and submit turn a manifest into a run.
//   - engine decides what a run does next. runner loads the run, calls the engine and commits the result.
//   - lockmanager, lookup, inbox, retention and sweep handle what lies outside any one run.
//   - store holds the SQL, except that inbox and templates have their own.
package orchestrator

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/eventapi"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/inbox"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lockapi"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lockmanager"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/monitoring"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/retentionapi"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/runner"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/slotapi"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/submit"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/sweep"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/templateapi"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/workflowapi"
)

// Options are what the service is made from.
type Options struct {
	DB         *database.DB
	PodManager podmanagerv1.PodManagerServiceClient
	// Objects, if set, is a pod-manager in another process, to which the gateway's calls are passed on.
	Objects landfallv1.ObjectServiceClient
	// Scheduler may be nil if no slot is ever started.
	Scheduler schedulerv1.SchedulerServiceClient
	Config    Config
}

// Service is the orchestrator.
type Service struct {
	options Options
	archive archive.Policy
	runner  *runner.Runner
	locks   *lockmanager.Manager
	sweeper *sweep.Sweeper
}

// New migrates the orchestrator's tables and returns the service.
func New(ctx context.Context, options Options) (*Service, error) {
	db, config := options.DB, options.Config
	policy, err := config.check()
	if err != nil {
		return nil, fmt.Errorf("the config: %w", err)
	}
	if err := store.Migrate(ctx, db); err != nil {
		return nil, err
	}
	events, memoAge := inbox.New(), cmp.Or(config.MemoAge.Duration, defaultMemoAge)
	locks := &lockmanager.Manager{
		DB: db, PodManager: options.PodManager, Inbox: events, Parallelism: config.Parallelism, NamespaceParallelism: config.NamespaceParallelism,
	}
	runs := runner.New(runner.Options{
		DB: db, PodManager: options.PodManager, Scheduler: options.Scheduler, Inbox: events, Locks: locks,
		Lookups:    lookup.Resolver{DB: db, PodManager: options.PodManager, MemoAge: memoAge},
		Repository: config.ArtifactRepository, Archive: policy,
	})
	sweeper := &sweep.Sweeper{DB: db, Runner: runs, Locks: locks, Retention: config.RetentionPolicy.limits(), Archive: policy, MemoAge: memoAge}
	return &Service{options: options, archive: policy, runner: runs, locks: locks, sweeper: sweeper}, locks.LoadNamespaceLimits(ctx)
}

// Register adds the orchestrator's gRPC services to a server that its peers reach.
func (s *Service) Register(server grpc.ServiceRegistrar) {
	db, config := s.options.DB, s.options.Config
	admit := &admission.Controller{DB: db, Defaults: config.WorkflowDefaults, Restrictions: config.WorkflowRestrictions}
	submitter := &submit.Submitter{DB: db, Runner: s.runner, Admission: admit}
	locks := &lockapi.Server{DB: db, Locks: s.locks}

	landfallv1.RegisterWorkflowServiceServer(server, &workflowapi.Server{DB: db, Runner: s.runner, Admission: admit, Submitter: submitter})
	landfallv1.RegisterTemplateServiceServer(server, &templateapi.Server{DB: db, Admission: admit})
	landfallv1.RegisterEventServiceServer(server, &eventapi.Server{DB: db, Submitter: submitter, Workers: worker.NewPool()})
	landfallv1.RegisterSemaphoreServiceServer(server, locks)
	if s.options.Objects != nil {
		landfallv1.RegisterObjectServiceServer(server, objectRelay{to: s.options.Objects})
	}
	landfallv1.RegisterDoctorServiceServer(server, &doctorServer{db: db, podManager: s.options.PodManager, restrictions: config.WorkflowRestrictions})

	orchestratorv1.RegisterOrchestratorServiceServer(server, &attemptServer{runner: s.runner})
	orchestratorv1.RegisterLockServiceServer(server, locks)
	orchestratorv1.RegisterRetentionServiceServer(server, &retentionapi.Server{DB: db, Scheduler: s.options.Scheduler, Defaults: config.WorkflowDefaults, Archive: s.archive})
	orchestratorv1.RegisterSlotServiceServer(server, &slotapi.Server{DB: db, Runner: s.runner, Admission: admit})
}

// Run does the service's background work until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var loops sync.WaitGroup
	loops.Go(func() { s.runner.Run(ctx) })
	loops.Go(func() { s.sweeper.Run(ctx) })
	loops.Go(func() { s.locks.FollowNamespaceLimits(ctx) })
	loops.Go(func() { s.locks.DetectDeadlocks(ctx, s.runner.Nesting) })
	loops.Go(func() { monitoring.PublishGauges(ctx, s.options.DB) })
	loops.Wait()
	return nil
}

// Absorbs reports whether a retry or a continueOn would take up an open attempt's ending. It changes nothing.
func (s *Service) Absorbs(ctx context.Context, runUID, attemptID string, ending *orchestratorv1.Ending) (bool, error) {
	return s.runner.Absorbs(ctx, runUID, attemptID, ending)
}

// maxConcurrentRuns is how many runs of one batch are reconciled at once, and so may share a commit.
const maxConcurrentRuns = 64

// attemptServer receives the collector's snapshots of attempts.
type attemptServer struct {
	orchestratorv1.UnimplementedOrchestratorServiceServer

	runner *runner.Runner
}

// UpdateAttempts reconciles each run once, with all of its snapshots.
func (s *attemptServer) UpdateAttempts(ctx context.Context, request *orchestratorv1.UpdateAttemptsRequest) (*orchestratorv1.UpdateAttemptsResponse, error) {
	events := map[string][]*orchestratorv1.InboxEvent{}
	for _, snapshot := range request.Snapshots {
		events[snapshot.RunUid] = append(events[snapshot.RunUid], &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Snapshot{Snapshot: snapshot}})
	}
	var group errgroup.Group
	group.SetLimit(maxConcurrentRuns)
	for uid, updates := range events {
		group.Go(func() error { return s.runner.Deliver(ctx, uid, updates...) })
	}
	if err := group.Wait(); err != nil {
		// Not Unavailable: the error may be one run's, and the sender then splits the batch.
		return nil, status.Errorf(codes.Aborted, "update attempts: %v", err)
	}
	return &orchestratorv1.UpdateAttemptsResponse{}, nil
}
