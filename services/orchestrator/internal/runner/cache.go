package runner

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// maxIdle is how long a run stays in memory after its last reconciliation.
const maxIdle = 5 * time.Minute

// cache holds this replica's copies of runs, and serializes its reconciliations of each.
type cache struct {
	mu      sync.Mutex
	entries map[string]*entry
}

type entry struct {
	uid string
	// users and usedAt are guarded by the cache's lock.
	users  int
	usedAt time.Time

	// mu is held for the length of a reconciliation.
	mu  sync.Mutex
	run *engine.Run
	// serverStart identifies the database server that run was read from.
	serverStart int64
	// slow says that its last reconciliation had slow expressions.
	slow atomic.Bool
}

// acquire waits until the caller alone holds the run's entry.
func (c *cache) acquire(uid string) *entry {
	c.mu.Lock()
	e := c.entries[uid]
	if e == nil {
		e = &entry{uid: uid}
		c.entries[uid] = e
	}
	e.users++
	c.mu.Unlock()
	e.mu.Lock()
	return e
}

func (c *cache) release(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.users--
	e.usedAt = time.Now()
	if e.users == 0 && e.run == nil && !e.slow.Load() {
		delete(c.entries, e.uid)
	}
	e.mu.Unlock()
}

// EvictIdle drops the copies of runs that have not been used for a while.
func (r *Runner) EvictIdle(now time.Time) {
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	maps.DeleteFunc(r.cache.entries, func(_ string, e *entry) bool { return e.users == 0 && now.Sub(e.usedAt) > maxIdle })
}

// isSlow does not wait for a reconciliation that is under way.
func (c *cache) isSlow(uid string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[uid] != nil && c.entries[uid].slow.Load()
}

// take returns the copy of the run, or nil. It goes back only after a commit, since until then it is ahead of the database.
// A copy from another database server is dropped: a failover can lose commits, whose revisions then go to other changes.
func (e *entry) take(serverStart int64) *engine.Run {
	run := e.run
	if e.run = nil; serverStart != e.serverStart {
		return nil
	}
	return run
}

// keep caches a committed run, which may be nil, while it is open. It returns a summary that is the caller's own.
func (e *entry) keep(serverStart int64, run *engine.Run, workflow *landfallv1.Workflow) *landfallv1.Workflow {
	if !engine.Ended(workflow.Phase) {
		e.run, e.serverStart = run, serverStart
	}
	return proto.CloneOf(workflow)
}
