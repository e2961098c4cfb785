// Package collector is the result-collector: it settles how each attempt ended, once, and keeps
// what its containers printed and stored. It knows nothing of steps or DAGs.
//
// The rules are in internal/attempt. This package locks an attempt's row, applies one event, and
// commits the new state together with the snapshot for the orchestrator. Any replica may do that
// for any attempt; notifications between replicas only make things faster.
package collector

import (
	"context"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/metric"
	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// Options are what a collector needs.
type Options struct {
	DB           *database.DB
	Orchestrator orchestratorv1.OrchestratorServiceClient
	// Retention says which artifacts and logs may go. If it is nil, none does.
	Retention orchestratorv1.RetentionServiceClient
	// Address is where executors reach the collector, as host:port.
	Address string
	// Replica is this collector's own IP:port, or empty.
	Replica string
	// InstallationAddress tells this installation from others with a copy of its database, as in [database.DB.Installation].
	InstallationAddress string
	// Identity is that of the executors' port, or nil if it speaks no TLS.
	Identity *trust.Identity
	// DataDir holds the artifacts, unless the config names another place.
	DataDir string
	Config  Config
}

// Service is one replica of the collector.
type Service struct {
	db         *database.DB
	store      *store.Store
	artifacts  *artifacts.Store
	snapshots  *outbox.Outbox[*orchestratorv1.AttemptSnapshot]
	uploads    *outbox.Outbox[*orchestratorv1.Upload]
	unarchived *outbox.Outbox[*recordv1.UnarchivedEnding]
	retention  orchestratorv1.RetentionServiceClient
	endings    metric.Int64Counter
	address    string
	replica    string
	identity   *trust.Identity
	config     Config

	installationAddress string

	renewals *renewalQueue
	// freeing is held while unused artifacts are deleted.
	freeing sync.Mutex
	// dueSoon wakes the timers for a deadline that comes before their next round.
	dueSoon chan struct{}
	// stopped ends the long polls, which would hold up the server's shutdown.
	stopped chan struct{}
}

// New migrates the collector's tables and returns the service, which needs Run.
func New(ctx context.Context, options Options) (*Service, error) {
	if err := options.Config.validate(); err != nil {
		return nil, fmt.Errorf("collector config: %w", err)
	}
	kept, err := options.Config.ArtifactStore.open(options.DataDir)
	if err != nil {
		return nil, fmt.Errorf("collector config: artifactStore: %w", err)
	}
	tables, err := store.Open(ctx, options.DB, options.Config.limits())
	if err != nil {
		return nil, err
	}
	deliver := func(ctx context.Context, batch []*orchestratorv1.AttemptSnapshot) error {
		_, err := options.Orchestrator.UpdateAttempts(ctx, &orchestratorv1.UpdateAttemptsRequest{Snapshots: batch})
		return err
	}
	noteUploads := func(ctx context.Context, batch []*orchestratorv1.Upload) error {
		_, err := options.Retention.NoteUploads(ctx, &orchestratorv1.NoteUploadsRequest{Uploads: batch})
		return err
	}
	s := &Service{
		db:                  options.DB,
		store:               tables,
		artifacts:           kept,
		snapshots:           outbox.New(options.DB, store.OutboxTable, deliver),
		uploads:             outbox.New(options.DB, store.UploadsTable, noteUploads),
		retention:           options.Retention,
		endings:             newEndingCounter(ctx),
		address:             options.Address,
		replica:             options.Replica,
		identity:            options.Identity,
		config:              options.Config,
		renewals:            newRenewalQueue(),
		installationAddress: options.InstallationAddress,
		dueSoon:             make(chan struct{}, 1),
		stopped:             make(chan struct{}),
	}
	s.unarchived = outbox.New(options.DB, store.UnarchivedTable, s.archiveThen(deliver))
	return s, nil
}

// Register serves the other services.
func (s *Service) Register(peers grpc.ServiceRegistrar) {
	collectorv1.RegisterCollectorServiceServer(peers, peerServer{Service: s})
	landfallv1.RegisterArtifactServiceServer(peers, artifactServer{Service: s})
}

// RegisterForExecutors serves executors, who prove themselves by tokens and session keys.
func (s *Service) RegisterForExecutors(executors grpc.ServiceRegistrar) {
	executorv1.RegisterExecutorServiceServer(executors, executorServer{Service: s})
	executorv1.RegisterTransferServiceServer(executors, transferServer{Service: s})
}

// Run does the background work until ctx ends, riding out outages. It may be called once.
func (s *Service) Run(ctx context.Context) error {
	defer close(s.stopped)
	work := []func(context.Context){s.snapshots.Run, s.unarchived.Run, s.renewLeases, s.fireTimers}
	if s.retention != nil {
		work = append(work, s.uploads.Run, s.removeOld, s.freeArtifacts)
	}
	var loops sync.WaitGroup
	for _, loop := range work {
		loops.Go(func() { loop(ctx) })
	}
	loops.Wait()
	return nil
}
