package engine

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
)

// upstream sums up the steps in pods that lead to some point of a run. Steps also pass data in ways that no
// manifest shows, as through a database, so a step's outputs are only as fresh as all that came before it.
type upstream struct {
	// digest is the same in two runs if the same steps came first.
	digest uint64
	// fresh is one of those steps that was not carried over, or nil.
	fresh *node
}

// and joins two. Their order does not count, since in a DAG it is a matter of timing.
func (u upstream) and(other upstream) upstream {
	return upstream{u.digest + other.digest, cmp.Or(u.fresh, other.fresh)}
}

// before is what had ended when a node could start: what its parent follows, and its own predecessors.
func (r *Run) before(n *node) upstream {
	if n == nil {
		return upstream{}
	}
	if n.before == nil {
		var all upstream
		for _, id := range n.AfterIds {
			all = all.and(r.after(r.nodes[id]))
		}
		if n.isTry() && n != n.parent.members[0] {
			all = all.and(r.after(n.parent.members[slices.Index(n.parent.members, n)-1]))
		}
		n.before = new(all.and(r.before(n.parent)))
	}
	return *n.before
}

// after is for a node that holds up nothing any more, and so will gain no steps.
func (r *Run) after(n *node) upstream {
	if n.after == nil {
		all := r.within(n).and(r.before(n))
		// Mixed anew, or each diamond of a DAG would double the sum and shift the first steps out of it.
		n.after = &upstream{hashOf(fmt.Sprint(all.digest)), all.fresh}
	}
	return *n.after
}

// within leaves out hooks, which always run. A template that a cache stood in for counts as it did when it ran.
func (r *Run) within(n *node) (all upstream) {
	for _, member := range n.members {
		all = all.and(r.within(member))
	}
	worked := n.isCall() && n.Type != skippedNode && r.template(n).Body().InPod()
	if worked && !n.Memoization.GetHit() {
		all.fresh = n
	}
	if worked || n.record.Inherited || n.Memoization != nil {
		all.digest = hashOf(r.stepPath(n))
	}
	return all
}

// stepPath is a node's name less the workflow's, and so the same in a resubmission.
func (r *Run) stepPath(n *node) string { return strings.TrimPrefix(n.Name, r.workflow.Name) }

func hashOf(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}
