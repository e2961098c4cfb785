// Package scheduler is the service that turns schedules into submissions. It owns cron workflows and
// the ledger of their slots, and never judges overlap: the orchestrator does, on the true state of runs.
//
// Every change to a cron workflow is a turn: one transaction under the lock of its row, in which
// internal/ledger decides. A turn stores when the next one is due. The calls to the orchestrator that
// it asks for are made after its commit, and may all be repeated, by any replica.
package scheduler

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

// Config is the scheduler's part of the config file.
type Config struct {
	// LedgerSize is how many slots of each cron workflow are kept: 10,000 by default. See docs/write/cron.md#pruning.
	LedgerSize int `json:"cronLedgerSize"`
}

// Options are what the service is made from.
type Options struct {
	DB           *database.DB
	Orchestrator grpc.ClientConnInterface
	Config       Config
}

// Service is the scheduler.
type Service struct {
	db         *database.DB
	slots      orchestratorv1.SlotServiceClient
	workflows  landfallv1.WorkflowServiceClient
	ledgerSize int
	metrics    instruments
	workers    *worker.Pool
}

// New migrates the scheduler's tables and returns the service.
func New(ctx context.Context, options Options) (*Service, error) {
	if options.Config.LedgerSize < 0 {
		return nil, errors.New("cronLedgerSize is negative")
	}
	return &Service{
		db: options.DB, ledgerSize: cmp.Or(options.Config.LedgerSize, 10_000), metrics: newInstruments(ctx), workers: worker.NewPool(),
		slots:     orchestratorv1.NewSlotServiceClient(options.Orchestrator),
		workflows: landfallv1.NewWorkflowServiceClient(options.Orchestrator),
	}, store.Migrate(ctx, options.DB)
}

// Register adds the scheduler's gRPC services to a server that its peers reach.
func (s *Service) Register(server grpc.ServiceRegistrar) {
	landfallv1.RegisterCronServiceServer(server, &cronServer{Service: s})
	schedulerv1.RegisterSchedulerServiceServer(server, &peerServer{Service: s})
}

type cronServer struct {
	landfallv1.UnimplementedCronServiceServer
	*Service
}

type peerServer struct {
	schedulerv1.UnimplementedSchedulerServiceServer
	*Service
}
