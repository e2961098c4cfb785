package reuse

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// upstream sums up the steps in pods that lead to some point of a run. Steps also pass data in ways that no
// manifest shows, as through a database, so a step's outputs are only as fresh as all that came before it.
type upstream struct {
	// digest is the same in two runs if the same steps came first.
	digest uint64
	// fresh is one of those steps that was not reused, or nil.
	fresh *tree.Node
}

// and joins two. Their order does not count, since in a DAG it is a matter of timing.
func (u upstream) and(other upstream) upstream {
	return upstream{u.digest + other.digest, cmp.Or(u.fresh, other.fresh)}
}

// history works out the upstream of a run's nodes, once each.
type history struct {
	workflow     string
	starts, ends map[*tree.Node]upstream
}

func newHistory(workflow string) history {
	return history{workflow, map[*tree.Node]upstream{}, map[*tree.Node]upstream{}}
}

// before is what had ended when a node could start: what its parent follows, and its own predecessors.
func (h history) before(n *tree.Node) upstream {
	all, known := h.starts[n]
	if known || n == nil {
		return all
	}
	for _, id := range n.AfterIds {
		all = all.and(h.after(n.Tree().Node(id)))
	}
	if n.IsTry() && n != n.Parent.Members[0] {
		all = all.and(h.after(n.Parent.Members[slices.Index(n.Parent.Members, n)-1]))
	}
	h.starts[n] = all.and(h.before(n.Parent))
	return h.starts[n]
}

// after is for a node that holds up nothing any more, and so will gain no steps.
func (h history) after(n *tree.Node) upstream {
	if _, known := h.ends[n]; !known {
		all := h.within(n).and(h.before(n))
		// Mixed anew, or each diamond of a DAG would double the sum and shift the first steps out of it.
		h.ends[n] = upstream{hashOf(fmt.Sprint(all.digest)), all.fresh}
	}
	return h.ends[n]
}

// within leaves out hooks, which always run. A template that a cache stood in for counts as it did when it ran.
func (h history) within(n *tree.Node) (all upstream) {
	for _, member := range n.Members {
		all = all.and(h.within(member))
	}
	worked := n.IsCall() && n.Type != tree.Skipped && n.Template().Body().InPod()
	if worked && !n.Memoization.GetHit() {
		all.fresh = n
	}
	if worked || n.Record.Inherited || n.Memoization != nil {
		all.digest = hashOf(h.path(n))
	}
	return all
}

// path is a node's name less the workflow's, and so the same in a resubmission.
func (h history) path(n *tree.Node) string { return strings.TrimPrefix(n.Name, h.workflow) }

func hashOf(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}
