package engine

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// Retry opens an ended run again. What did not succeed runs anew, and so does what restart picks,
// unless that is nil, and all that follows from either.
func (r *Run) Retry(now time.Time, restart *nodeselector.Selector) (Changes, error) {
	cut := surgery{run: r, picked: map[*node]bool{}, marked: map[*node]bool{}, dropped: map[*node]bool{}}
	if restart != nil {
		cut.pick(*restart)
	}
	switch name := r.workflow.Name; {
	case !Ended(r.workflow.Phase):
		return Changes{}, refuse("workflow %q has not ended", name)
	case restart != nil && len(cut.picked) == 0:
		return Changes{}, refuse("the selector matches no step of %q", name)
	case restart == nil && r.workflow.Phase == succeeded:
		return Changes{}, refuse("workflow %q succeeded: to run steps of it again, select them and ask to restart successful ones", name)
	}
	return r.Apply(now, eventFunc(cut.operate)), nil
}

// surgery cuts out of a run what is to run again, and reopens the nodes around that.
type surgery struct {
	run *Run
	// marked are the picked nodes and those that contain them.
	picked, marked, dropped map[*node]bool
	changed                 []*node
}

func (s *surgery) pick(selector nodeselector.Selector) {
	for _, n := range s.run.nodes {
		if !selector.Matches(n.Node) {
			continue
		}
		s.picked[n] = true
		for outer := n; outer != nil; outer = outer.parent {
			s.marked[outer] = true
		}
	}
}

func (s *surgery) operate() {
	r := s.run
	for _, hook := range r.hooks {
		s.drop(hook)
	}
	if r.root != nil && s.unfinished(r.root) {
		s.redo(r.root)
	}
	var kept []*orchestratorv1.NodeRecord
	for _, n := range r.inOrder() {
		if !s.dropped[n] {
			kept = append(kept, n.record)
			continue
		}
		r.changes.Removed = append(r.changes.Removed, n.Node)
		for _, attempt := range n.Attempts {
			release := &podmanagerv1.Release{AttemptId: attempt.Id, Deletion: &podmanagerv1.PodDeletion{Delay: durationpb.New(0)}}
			r.order(&podmanagerv1.Order{Kind: &podmanagerv1.Order_Release{Release: release}})
		}
	}
	w, record := r.workflow, r.record
	w.Phase, w.Cause, w.Message, w.Shutdown, w.Suspended, w.FinishedAt = pending, 0, "", 0, false, nil
	w.Retries++
	record.RetriedAt = r.stamp()
	record.Halt, record.HandlerHalt, record.Interrupted, record.Resolved, record.Ready = nil, nil, false, false, false
	r.index, r.changed = newIndex(), true
	r.Restore(record, kept)
	for _, n := range s.changed {
		r.touch(r.nodes[n.Id])
	}
}

// unfinished counts a daemon, since what it held is gone with it.
func (s *surgery) unfinished(n *node) bool {
	return bad(n.Phase) || s.marked[n] || s.holdsDaemon(n)
}

func (s *surgery) holdsDaemon(n *node) bool {
	if n.Type == stepGroupNode || n.Type == taskGroupNode {
		return slices.ContainsFunc(n.members, s.holdsDaemon)
	}
	return n.record.Passed && n.isCall()
}

func (s *surgery) drop(n *node) {
	s.dropped[n] = true
	for _, inner := range slices.AppendSeq(slices.Clone(n.members), maps.Values(n.hooks)) {
		s.drop(inner)
	}
}

// redo drops a node, or reopens it if it has members that may be worth keeping.
func (s *surgery) redo(n *node) {
	retriesPods := n.Type == retryNode && len(n.members) > 0 && n.lastMember().frame == nil
	if s.picked[n] || len(n.members) == 0 || n.runsPod() || retriesPods {
		s.drop(n)
		return
	}
	s.reopen(n)
	switch n.Type {
	case retryNode:
		if last := n.lastMember(); s.unfinished(last) {
			s.redo(last)
		}
	case dagNode:
		s.redoTasks(n)
	default:
		s.redoMembers(n)
	}
}

func (s *surgery) reopen(n *node) {
	for _, hook := range n.hooks {
		s.drop(hook)
	}
	n.Phase, n.Cause, n.Message, n.BlamedId, n.FinishedAt, n.Outputs, n.ResourceSeconds = running, 0, "", "", nil, nil, nil
	n.Tolerated, n.HandledIds, n.Wait = false, nil, membersWait()
	n.Wait.Since = s.run.stamp()
	record := n.record
	record.Settled, record.Cleared, record.Closing, record.Reopened, record.RetryAt, record.RetryWindow = false, false, false, true, nil, nil
	s.changed = append(s.changed, n)
}

// redoMembers is for a group, and for a Steps node, whose later groups follow from the earlier.
func (s *surgery) redoMembers(n *node) {
	follows := false
	for _, member := range n.members {
		switch {
		case follows:
			s.drop(member)
		case s.unfinished(member):
			s.redo(member)
			follows = n.Type == stepsNode
		default:
			s.keep(member)
		}
	}
}

// redoTasks relies on a task having been created after those that it depends on.
func (s *surgery) redoTasks(n *node) {
	redone := map[string]bool{}
	for _, member := range n.members {
		switch {
		case slices.ContainsFunc(member.AfterIds, func(id string) bool { return redone[id] }):
			s.drop(member)
		case s.marked[member] || s.holdsDaemon(member) || (bad(member.Phase) && !s.handled(member)):
			s.redo(member)
		default:
			if !slices.ContainsFunc(s.dependants(member), reached) {
				s.keep(member) // otherwise its hooks had ended before any stop
			}
			continue
		}
		redone[member.Id] = true
	}
}

// handled reports whether a failed task is no target, and all that depends on it ran, so that the DAG
// did not miss it.
func (s *surgery) handled(n *node) bool {
	dependants := s.dependants(n)
	return len(dependants) > 0 && !slices.Contains(n.boundary.record.Targets, n.record.Step) &&
		!slices.ContainsFunc(dependants, func(d *node) bool { return !reached(d) || d.status() == skipped })
}

// dependants returns the nodes of the tasks that depend on one, with nil for each that has none.
func (s *surgery) dependants(n *node) (nodes []*node) {
	for _, t := range s.run.outline(n.boundary).graph().byName[n.record.Step].dependants {
		nodes = append(nodes, n.boundary.frame.node(t.Name))
	}
	return nodes
}

// reached reports whether a task, which may have no node, had its dependencies met.
func reached(n *node) bool { return n != nil && n.Phase != omitted }

// keep leaves a step as it ended, but gives the hooks that a stop cut short another turn.
func (s *surgery) keep(n *node) {
	if site := s.run.stepHooks(n); s.run.record.Halt == nil || (len(site.declared) == 0 && site.onExit == "") {
		return
	}
	for _, hook := range n.hooks {
		if bad(hook.Phase) {
			s.drop(hook)
		}
	}
	n.record.Settled, n.record.Reopened = false, true
	s.changed = append(s.changed, n)
}
