// Package launches makes the runtime's pods match the stored launches.
//
// What a launch needs follows from its row alone:
//
//	shared     besides the rest, its pod is left alone until the collector has no more use for it
//	released   its pod is kept if it finishes within Timing.Linger, and is otherwise deleted;
//	           a kept pod is deleted later if a podGC selects it
//	stopped    its attempt is cancelled
//	ordered    its attempt is opened, and its pod is created and recorded
//
// The replica that accepts an order starts on it at once. If it has neither finished nor postponed the
// work within Timing.Takeover, any replica does it again. Each background job has a file: reconcile.go
// for a launch, delete_run.go, delete_orphan.go, deprovision.go and sweep.go.
package launches

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/keyed"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/observer"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/provision"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// Timing holds the intervals. None of them lies between an order and the first try at it.
type Timing struct {
	// Takeover is how long a replica has for its work before others may do it too.
	Takeover time.Duration
	// Sweep is how often a replica looks for such work.
	Sweep time.Duration
	// Compare is how often launches are compared with pods.
	Compare time.Duration
	// CheckShared is how often the collector is asked whether a shared pod that has not died is still needed.
	CheckShared time.Duration
	// Stagger is how long a shared pod is postponed while several like it are starting: a little more than those take.
	Stagger time.Duration
	// Linger is how long a released pod has to finish by itself.
	Linger time.Duration
	// Lag is how much longer it has if its status may be out of date.
	Lag time.Duration
	// DeleteDelay is how long a pod stays after a podGC that names no delay has selected it.
	DeleteDelay time.Duration
	// FirstRetry doubles up to LastRetry, or for clean-up up to LastCleanUpRetry.
	FirstRetry, LastRetry, LastCleanUpRetry time.Duration
}

// DefaultTiming is what the service runs with.
var DefaultTiming = Timing{
	Takeover:         3 * time.Second,
	Sweep:            time.Second,
	Compare:          15 * time.Second,
	CheckShared:      5 * time.Second,
	Stagger:          3 * time.Second,
	Linger:           15 * time.Second,
	Lag:              3 * time.Minute,
	DeleteDelay:      5 * time.Second,
	FirstRetry:       250 * time.Millisecond,
	LastRetry:        10 * time.Second,
	LastCleanUpRetry: 5 * time.Minute,
}

func (t Timing) retry() keyed.Backoff { return keyed.Backoff{First: t.FirstRetry, Limit: t.LastRetry} }

func (t Timing) cleanUpRetry() keyed.Backoff {
	return keyed.Backoff{First: t.FirstRetry, Limit: t.LastCleanUpRetry}
}

// Options are a Manager's parts.
type Options struct {
	Store       *store.Store
	Collector   collectorv1.CollectorServiceClient
	Runtime     podruntime.Runtime
	Provisions  provision.Service
	EntryPoints entrypoint.Finder
	Defaults    podspec.Defaults
	Timing      Timing
	// Images is nil unless the pod-manager has to get images itself.
	Images podruntime.Images
	// RateLimit is nil if pods may be created at any rate.
	RateLimit *store.RateLimit
}

// Manager is one replica.
type Manager struct {
	Options

	attempts, deletedRuns, provisions *keyed.Runner[string]
	orphans                           *keyed.Runner[podruntime.Ref]
	// Clean-up has workers of its own, so that a great deal of it delays no launch.
	workers, cleanUpWorkers semaphore
	limiter                 *rateLimiter
	observer                *observer.Observer
}

// New returns a manager that accepts orders at once, and carries them out while Run runs.
func New(options Options) *Manager {
	m := &Manager{Options: options, workers: make(semaphore, 128), cleanUpWorkers: make(semaphore, 16)}
	m.attempts = keyed.New(m.reconcile)
	m.limiter = m.newRateLimiter()
	m.deletedRuns = keyed.New(m.deleteRun)
	m.provisions = keyed.New(m.deprovision)
	m.orphans = keyed.New(m.deleteOrphan)
	m.observer = observer.New(observer.Options{
		Store: m.Store, Collector: m.Collector, Runtime: m.Runtime, Wake: m.attempts.Wake, DeleteOrphan: m.orphans.Ensure,
		CompareEvery: m.Timing.Compare,
		// The ending of a step may depend on a state, so that waits no longer than a sweep does.
		Retry: keyed.Backoff{First: m.Timing.FirstRetry, Limit: m.Timing.Sweep},
	})
	return m
}

// Accept stores orders, and starts on them.
func (m *Manager) Accept(ctx context.Context, orders []*podmanagerv1.Order) error {
	now := time.Now()
	work, err := m.Store.Accept(ctx, orders, now, now.Add(m.Timing.Takeover))
	if err != nil {
		return err
	}
	m.begin(work)
	return nil
}

func (m *Manager) begin(work store.Work) {
	for _, id := range work.Attempts {
		m.attempts.Wake(id)
	}
	for _, uid := range work.Runs {
		m.deletedRuns.Ensure(uid)
	}
	for _, uid := range work.Provisions {
		m.provisions.Wake(uid)
	}
}

// Run works until ctx ends. It fails only if the runtime cannot be watched.
func (m *Manager) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.observer.Run(ctx) })
	for _, loop := range []func(context.Context){m.attempts.Run, m.deletedRuns.Run, m.orphans.Run, m.provisions.Run, m.sweepLoop, m.limiter.run} {
		group.Go(func() error {
			loop(ctx)
			return nil
		})
	}
	return group.Wait()
}

// semaphore bounds how much work is under way.
type semaphore chan struct{}

func (s semaphore) acquire() { s <- struct{}{} }
func (s semaphore) release() { <-s }

// warn is silent about failures that come of shutting down.
func warn(ctx context.Context, message string, err error, subject ...slog.Attr) {
	if ctx.Err() == nil {
		slog.LogAttrs(ctx, slog.LevelWarn, message, append(subject, slog.Any("error", err))...)
	}
}
