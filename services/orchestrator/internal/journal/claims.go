package journal

import (
	"errors"
	"sync"
)

// claims is what a run knows of its steps that mount volume claims. A claim's volume does not outlast its run,
// so those steps can be reused only all together.
type claims struct {
	decide   sync.Once
	reusable bool

	mu sync.Mutex
	// reused has the keys of those that have been reused, and sources the runs that they came from.
	reused  map[string]bool
	sources map[*book]bool
}

var errEmptyClaim = errors.New("something changed while the workflow ran, so this step needs a volume that reused steps have left empty: run it again")

// claimsReusable looks ahead, once. In the rehearsal itself they are.
func (j *Journal) claimsReusable(w Workflow) bool {
	j.claims.decide.Do(func() {
		if j.claims.reusable = j.own == nil; j.claims.reusable {
			return
		}
		rehearsal := &Journal{Options: j.Options, podManager: j.podManager, earlier: j.earlier, store: j.store.borrower(), open: map[string]*openStep{}}
		j.claims.reusable = !w.Rehearse(rehearsal) && rehearsal.claims.whole()
	})
	return j.claims.reusable
}

func (c *claims) add(key string, source *book) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reused == nil {
		c.reused, c.sources = map[string]bool{}, map[*book]bool{}
	}
	c.reused[key], c.sources[source] = true, true
}

func (c *claims) anyReused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.reused) > 0
}

// whole reports whether no step has been left out. What one wrote may have gone into the results of the others.
func (c *claims) whole() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for source := range c.sources {
		for key, e := range source.entries {
			if e.HasClaims && !c.reused[key] {
				return false
			}
		}
	}
	return true
}
