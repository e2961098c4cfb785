// Package runner is the shell around the engine. To reconcile a run, it loads the run, calls the
// engine, and commits what changed together with the orders that follow. It also keeps the run's timer.
//
// Any replica may reconcile any run. Each keeps the runs that it has used in memory, and first reads
// just the nodes that are newer than its copy. A copy whose changes did not commit is thrown away.
//
// A quick reconciliation locks its run, and may wait only a moment for expressions. One that needs
// longer is repeated as a slow reconciliation, which holds no lock until it commits.
package runner

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/inbox"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lockmanager"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Options are what a Runner is made from.
type Options struct {
	DB         *database.DB
	PodManager podmanagerv1.PodManagerServiceClient
	Scheduler  schedulerv1.SchedulerServiceClient
	Inbox      *inbox.Inbox
	Locks      *lockmanager.Manager
	Lookups    lookup.Resolver
	// Repository is where artifacts go by default.
	Repository repository.Repository
	Archive    archive.Policy
}

// Runner reconciles runs.
type Runner struct {
	Options

	orders  *outbox.Outbox[*podmanagerv1.Order]
	endings *outbox.Outbox[*orchestratorv1.RunEnding]
	lookups *outbox.Outbox[*orchestratorv1.LookupRequest]
	cache   cache

	quickWorkers, slowWorkers *worker.Pool
	// slowCount counts the slow reconciliations that are under way.
	slowCount atomic.Int32
}

// New returns a Runner. Its timers and deliveries start with Run.
func New(options Options) *Runner {
	r := &Runner{
		Options: options, cache: cache{entries: map[string]*entry{}},
		orders: outbox.New(options.DB, store.OrdersTable, func(ctx context.Context, orders []*podmanagerv1.Order) error {
			_, err := options.PodManager.Accept(ctx, &podmanagerv1.AcceptRequest{Orders: orders})
			return err
		}),
		endings: outbox.New(options.DB, store.EndingsTable, func(ctx context.Context, endings []*orchestratorv1.RunEnding) error {
			_, err := options.Scheduler.NoteEndings(ctx, &schedulerv1.NoteEndingsRequest{Endings: endings})
			return err
		}),
	}
	r.quickWorkers = worker.NewPool()
	r.slowWorkers = r.quickWorkers.Sibling()
	r.lookups = outbox.New(options.DB, store.LookupsTable, r.resolveLookups)
	return r
}

// Run delivers the outboxes and fires timers, until ctx ends.
func (r *Runner) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { r.orders.Run(ctx) })
	loops.Go(func() { r.endings.Run(ctx) })
	loops.Go(func() { r.lookups.Run(ctx) })
	loops.Go(func() { r.fireTimers(ctx) })
	loops.Wait()
}

// newEngineRun returns a run that has no nodes yet.
func (r *Runner) newEngineRun(def *definition.Resolved, record *orchestratorv1.RunRecord) *engine.Run {
	settings := engine.Settings{
		Repository: r.Repository, Parallelism: r.Locks.Parallelism, NamespaceParallelism: r.Locks.NamespaceLimit(record.Workflow.Namespace),
	}
	if journal := r.Lookups.Journal; journal != nil {
		settings.Journal = journal.Settings()
	}
	return engine.New(def, record, settings)
}
