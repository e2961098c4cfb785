// Package launches makes the runtime's pods match the stored launches, and tells the collector
// what becomes of them.
//
// What a launch needs follows from its row alone:
//
//	shared     besides the rest, its pod is left alone until the collector has no more use for it
//	released   its pod is kept if it finishes within Timing.Linger, and is otherwise deleted;
//	           a kept pod is deleted later if a podGC selects it
//	stopped    its attempt is cancelled
//	ordered    its attempt is opened, and its pod is created and recorded
//
// The replica that accepts an order starts on it at once. If that has not finished it, or put it
// off, within Timing.Takeover, any replica does it again. The first pod to be recorded is the
// attempt's only one; a second is removed, as is any pod of a deleted run. A pod that the database
// does not know is left alone, since the database may have been restored.
package launches

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/cache"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/keyed"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/provision"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// callTimeout bounds a few calls to the collector and the runtime. It outlasts the longest that an
// admission webhook may take.
const callTimeout = 45 * time.Second

// Timing holds the intervals. None of them lies between an order and the first try at it.
type Timing struct {
	// Takeover is how long a replica has for its work before others may do it too.
	Takeover time.Duration
	// Sweep is how often a replica looks for such work.
	Sweep time.Duration
	// Compare is how often launches are compared with pods.
	Compare time.Duration
	// Follow is how often the collector is asked whether a shared pod that has not died is still needed.
	Follow time.Duration
	// Stagger is how long a shared pod is put off while several like it are starting: a little more than those take.
	Stagger time.Duration
	// Linger is how long a released pod has to finish by itself.
	Linger time.Duration
	// Lag is how much longer it has if its status may be out of date.
	Lag time.Duration
	// DeleteDelay is how long a pod stays after a podGC that names no delay has given it up.
	DeleteDelay time.Duration
	// FirstRetry doubles up to LastRetry, or for clean-up up to LastCleanUpRetry.
	FirstRetry, LastRetry, LastCleanUpRetry time.Duration
}

// DefaultTiming is what the service runs with.
var DefaultTiming = Timing{
	Takeover:         3 * time.Second,
	Sweep:            time.Second,
	Compare:          15 * time.Second,
	Follow:           5 * time.Second,
	Stagger:          3 * time.Second,
	Linger:           15 * time.Second,
	Lag:              3 * time.Minute,
	DeleteDelay:      5 * time.Second,
	FirstRetry:       250 * time.Millisecond,
	LastRetry:        10 * time.Second,
	LastCleanUpRetry: 5 * time.Minute,
}

// backoff is the pause after so many earlier failures, less a random part to spread retries out.
func (t Timing) backoff(failures int, limit time.Duration) time.Duration {
	pause := min(t.FirstRetry<<min(failures, 20), limit)
	return pause - rand.N(pause/4+1)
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
	// RateLimit is nil if pods may be created at any rate.
	RateLimit *store.RateLimit
}

// Manager is one replica.
type Manager struct {
	Options

	attempts, deletedRuns, provisions *keyed.Runner[string]
	observations, strays              *keyed.Runner[podruntime.Ref]
	// Clean-up has slots of its own, so that a great deal of it delays no launch.
	slots, cleanUpSlots slots
	limiter             *rateLimiter
	sightings           sightings
	told                told
	leftovers           leftovers
	unknownPods         *cache.Expiring
	comparisonAsked     chan struct{}
}

// New returns a manager that accepts orders at once, and carries them out while Run runs.
func New(options Options) *Manager {
	m := &Manager{Options: options, slots: make(slots, 128), cleanUpSlots: make(slots, 16), comparisonAsked: make(chan struct{}, 1)}
	m.leftovers.pods = make(map[podruntime.Ref]bool)
	m.unknownPods = cache.NewExpiring()
	m.attempts = keyed.New(m.advance)
	m.limiter = m.newRateLimiter()
	m.deletedRuns = keyed.New(m.removeRun)
	m.provisions = keyed.New(m.deprovision)
	m.observations = keyed.New(m.observe)
	m.strays = keyed.New(m.removeStray)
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
	group.Go(func() error {
		if err := m.Runtime.Watch(ctx, func(pod podruntime.Pod) { m.saw(pod, time.Now()) }, m.compareSoon); ctx.Err() == nil {
			return err
		}
		return nil
	})
	for _, loop := range []func(context.Context){
		m.attempts.Run, m.deletedRuns.Run, m.provisions.Run, m.observations.Run, m.strays.Run,
		m.sweepLoop, m.compareLoop, m.leftovers.publish, m.limiter.run,
	} {
		group.Go(func() error {
			loop(ctx)
			return nil
		})
	}
	return group.Wait()
}

// slots bounds how much work is under way.
type slots chan struct{}

func (s slots) take() { s <- struct{}{} }
func (s slots) free() { <-s }

// warn is silent about failures that come of shutting down.
func warn(ctx context.Context, message string, err error, subject ...slog.Attr) {
	if ctx.Err() == nil {
		slog.LogAttrs(ctx, slog.LevelWarn, message, append(subject, slog.Any("error", err))...)
	}
}
