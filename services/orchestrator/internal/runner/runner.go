// Package runner is the shell around the engine: it loads a run, gives it a turn, commits what
// changed together with the orders that follow, and keeps the run's timer.
//
// Any replica may advance any run. Each keeps the runs that it has used in memory, and before a turn
// reads just the nodes that are newer than its copy. A copy whose turn did not commit is thrown away.
//
// A turn is quick: it has its run to itself, and may wait only a moment for expressions. One that
// needs longer is taken again as a slow turn, which holds nothing that others wait for.
package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression/worker"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/outbox"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/archive"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/observe"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// Options are the services that the runner sends to, and its rules.
type Options struct {
	PodManager podmanagerv1.PodManagerServiceClient
	Scheduler  schedulerv1.SchedulerServiceClient
	Settings   engine.Settings
	// Retention is how many workflows are kept in each of some phases, by the phase's name.
	Retention map[string]int
	Archive   archive.Policy
	MemoAge   time.Duration
}

// Runner advances runs.
type Runner struct {
	db      *database.DB
	options Options
	asks    *outbox.Outbox[*orchestratorv1.LookupRequest]
	orders  *outbox.Outbox[*podmanagerv1.Order]
	endings *outbox.Outbox[*orchestratorv1.RunEnding]
	cache   cache
	alarm   alarm
	// ownLimits are the namespaces' own limits on parallel workflows.
	ownLimits atomic.Pointer[map[string]int32]

	quickWorkers, slowWorkers *worker.Pool
	// slowTurns counts those that are under way.
	slowTurns atomic.Int32
}

// New returns a Runner. Its timers and deliveries start with Run.
func New(db *database.DB, options Options) *Runner {
	r := &Runner{
		db: db, options: options, cache: cache{entries: map[string]*entry{}}, alarm: newAlarm(),
		orders: outbox.New(db, store.OrdersTable, func(ctx context.Context, orders []*podmanagerv1.Order) error {
			_, err := options.PodManager.Accept(ctx, &podmanagerv1.AcceptRequest{Orders: orders})
			return err
		}),
		endings: outbox.New(db, store.EndingsTable, func(ctx context.Context, endings []*orchestratorv1.RunEnding) error {
			_, err := options.Scheduler.NoteEndings(ctx, &schedulerv1.NoteEndingsRequest{Endings: endings})
			return err
		}),
	}
	r.quickWorkers = worker.NewPool()
	r.slowWorkers = r.quickWorkers.Sibling()
	r.asks = outbox.New(db, store.AsksTable, r.answerAll)
	return r
}

// Run delivers orders, fires timers, breaks deadlocks and sweeps, until ctx ends.
func (r *Runner) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { r.orders.Run(ctx) })
	loops.Go(func() { r.endings.Run(ctx) })
	loops.Go(func() { r.asks.Run(ctx) })
	loops.Go(func() { r.fireTimers(ctx) })
	loops.Go(func() { r.sweep(ctx) })
	loops.Go(func() { r.followNamespaceLimits(ctx) })
	loops.Go(func() { r.watchForDeadlocks(ctx) })
	loops.Go(func() { observe.Publish(ctx, r.db) })
	loops.Wait()
}
