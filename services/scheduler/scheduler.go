// Package scheduler is the service that turns schedules into submissions. It owns cron workflows and
// the ledger of their slots. It never applies a concurrencyPolicy: the orchestrator does, since only
// it knows the true state of runs.
//
// This package wires the parts together. Users' calls arrive in internal/cronapi. Every change is a
// transaction of internal/reconciler, in which internal/ledger decides and internal/store writes.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/cronapi"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/reconciler"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// Options are what the service is made from.
type Options struct {
	DB           *database.DB
	Orchestrator grpc.ClientConnInterface
	Config       Config
}

// Service is the scheduler.
type Service struct {
	db         *database.DB
	reconciler *reconciler.Reconciler
	crons      *cronapi.Server
}

// New migrates the scheduler's tables and returns the service.
func New(ctx context.Context, options Options) (*Service, error) {
	if options.Config.LedgerSize < 0 {
		return nil, errors.New("cronLedgerSize is negative")
	}
	r := reconciler.New(ctx, options.DB, options.Orchestrator, cmp.Or(options.Config.LedgerSize, defaultLedgerSize))
	crons := &cronapi.Server{DB: options.DB, Reconciler: r, Workflows: landfallv1.NewWorkflowServiceClient(options.Orchestrator)}
	return &Service{db: options.DB, reconciler: r, crons: crons}, store.Migrate(ctx, options.DB)
}

// Register adds the scheduler's gRPC services to a server that its peers reach.
func (s *Service) Register(server grpc.ServiceRegistrar) {
	landfallv1.RegisterCronServiceServer(server, s.crons)
	schedulerv1.RegisterSchedulerServiceServer(server, &peerServer{db: s.db, reconciler: s.reconciler})
}

// Run starts slots as they fall due, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.reconciler.Run(ctx)
	return nil
}

// peerServer serves the orchestrator's calls.
type peerServer struct {
	schedulerv1.UnimplementedSchedulerServiceServer

	db         *database.DB
	reconciler *reconciler.Reconciler
}

// NoteEndings implements SchedulerService.
func (s *peerServer) NoteEndings(ctx context.Context, request *schedulerv1.NoteEndingsRequest) (*schedulerv1.NoteEndingsResponse, error) {
	return &schedulerv1.NoteEndingsResponse{}, apierror.StoreFailure(s.reconciler.RecordEndings(ctx, request.Endings))
}

// ListArtifactKeys implements SchedulerService.
func (s *peerServer) ListArtifactKeys(ctx context.Context, _ *schedulerv1.ListArtifactKeysRequest) (*schedulerv1.ListArtifactKeysResponse, error) {
	var keys []string
	err := store.EachRunInput(s.db.Read(ctx), func(cronUID, text string) {
		// Its own UID looks like a run's.
		keys = append(keys, slices.DeleteFunc(storekey.Mentioned(text), func(key string) bool { return key == cronUID })...)
	})
	slices.Sort(keys)
	return &schedulerv1.ListArtifactKeysResponse{Keys: slices.Compact(keys)}, apierror.StoreFailure(err)
}
