// Package collector decides how each attempt ended, once, and keeps what its containers printed and
// stored. It knows nothing of steps or DAGs. Any replica may serve any attempt; notifications between
// replicas only make things faster.
//
// This package only wires the parts. Calls arrive in executorapi, peerapi and artifactapi. They change
// attempts through lifecycle, podreuse and leases, by the rules in attempt and pool, which do no I/O.
package collector

import (
	"context"
	"fmt"
	"sync"

	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifactapi"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/executorapi"
	"github.com/landfall-workflows/landfall/services/collector/internal/leases"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
	"github.com/landfall-workflows/landfall/services/collector/internal/logarchive"
	"github.com/landfall-workflows/landfall/services/collector/internal/peerapi"
	"github.com/landfall-workflows/landfall/services/collector/internal/podreuse"
	"github.com/landfall-workflows/landfall/services/collector/internal/retention"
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
	// Debugger, if set, is offered a shell in each container that fails.
	Debugger Debugger
}

// Debugger takes an offer, and uses its stream until it returns.
type Debugger = executorapi.Debugger

// Service is one replica of the collector.
type Service struct {
	peers     *peerapi.Server
	executors *executorapi.Server
	users     *artifactapi.UserServer
	transfers *artifactapi.TransferServer

	logCleaner      *retention.LogCleaner
	artifactCleaner *retention.ArtifactCleaner
	loops           []func(context.Context)
	// stopped ends the long polls, which would hold up the server's shutdown.
	stopped chan struct{}
}

// New migrates the collector's tables and returns the service, which needs Run.
func New(ctx context.Context, options Options) (*Service, error) {
	db, config := options.DB, options.Config
	if err := config.validate(); err != nil {
		return nil, fmt.Errorf("collector config: %w", err)
	}
	files, err := config.ArtifactStore.open(options.DataDir)
	if err != nil {
		return nil, fmt.Errorf("collector config: artifactStore: %w", err)
	}
	tables, err := store.Open(ctx, db, config.limits(), config.logSize())
	if err != nil {
		return nil, err
	}
	snapshots := outbox.New(db, store.OutboxTable, options.sendSnapshots)
	unarchived := outbox.New(db, store.UnarchivedTable, logarchive.Archiver{Store: tables, Artifacts: files}.Before(options.sendSnapshots))
	uploads := outbox.New(db, store.UploadsTable, options.sendUploads)

	stopped := make(chan struct{})
	writer := lifecycle.NewWriter(ctx, tables, snapshots, unarchived)
	renewer := leases.NewRenewer(tables, writer, stopped)
	pods := &podreuse.Pods{Store: tables, Writer: writer, IdleTime: config.podIdleTime()}
	s := &Service{
		peers: &peerapi.Server{
			Store: tables, Writer: writer, Pods: pods, Stopped: stopped,
			Address: options.Address, Replica: options.Replica, Identity: options.Identity,
		},
		executors:  &executorapi.Server{Store: tables, Writer: writer, Pods: pods, Leases: renewer, Debugger: options.Debugger, Stopped: stopped},
		users:      &artifactapi.UserServer{DB: db, Artifacts: files, Uploads: uploads, UploadAge: config.uploadAge()},
		transfers:  &artifactapi.TransferServer{Store: tables, Writer: writer, Artifacts: files},
		logCleaner: &retention.LogCleaner{Store: tables, Orchestrator: options.Retention, Age: config.LogAge.Duration},
		artifactCleaner: &retention.ArtifactCleaner{
			Store: tables, Artifacts: files, Orchestrator: options.Retention, Age: config.ArtifactAge.Duration,
			InstallationAddress: options.InstallationAddress, PrivateStore: config.ArtifactStore.inDataDir(),
		},
		loops:   []func(context.Context){snapshots.Run, unarchived.Run, renewer.Run, writer.RunTimers},
		stopped: stopped,
	}
	if options.Retention != nil {
		s.loops = append(s.loops, uploads.Run, s.logCleaner.Run, s.artifactCleaner.Run)
	}
	return s, nil
}

func (o Options) sendSnapshots(ctx context.Context, batch []*orchestratorv1.AttemptSnapshot) error {
	_, err := o.Orchestrator.UpdateAttempts(ctx, &orchestratorv1.UpdateAttemptsRequest{Snapshots: batch})
	return err
}

func (o Options) sendUploads(ctx context.Context, batch []*orchestratorv1.Upload) error {
	_, err := o.Retention.NoteUploads(ctx, &orchestratorv1.NoteUploadsRequest{Uploads: batch})
	return err
}

// Register serves the other services.
func (s *Service) Register(peers grpc.ServiceRegistrar) {
	collectorv1.RegisterCollectorServiceServer(peers, s.peers)
	landfallv1.RegisterArtifactServiceServer(peers, s.users)
}

// RegisterForExecutors serves executors, who prove themselves by tokens and session keys.
func (s *Service) RegisterForExecutors(executors grpc.ServiceRegistrar) {
	executorv1.RegisterExecutorServiceServer(executors, s.executors)
	executorv1.RegisterTransferServiceServer(executors, s.transfers)
}

// PutArtifact stores files at a key, which nothing records, and so nothing ever deletes. It is for a temporary store.
func (s *Service) PutArtifact(ctx context.Context, namespace, key string, files *filestream.Reader) error {
	parsed, err := artifacts.ParseKey(namespace, key)
	if err != nil {
		return err
	}
	return s.users.Artifacts.Put(ctx, parsed, files)
}

// FreeArtifacts deletes the artifacts that nothing refers to any more. Run does so every few seconds.
func (s *Service) FreeArtifacts(ctx context.Context) error { return s.artifactCleaner.Clean(ctx) }

// Run does the background work until ctx ends, and continues through outages. It may be called once.
func (s *Service) Run(ctx context.Context) error {
	defer close(s.stopped)
	var running sync.WaitGroup
	for _, loop := range s.loops {
		running.Go(func() { loop(ctx) })
	}
	running.Wait()
	return nil
}
