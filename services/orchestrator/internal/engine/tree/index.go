package tree

import (
	"container/heap"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// contribution is what a node has added to the tree's counts and indexes.
type contribution struct {
	open     bool // in its parent's
	active   bool // towards its boundary's parallelism
	daemon   bool // among its boundary's
	busyPod  bool // towards the workflow's parallelism
	done     bool // what follows it may go on
	settled  bool
	progress progress
	attempt  string // the ID of its open attempt
	wakeAt   time.Time
	// The sizes of its own values, of the large ones that it shares with every node that has the same,
	// and of a large launch that no executor has claimed.
	ownBytes, largeBytes int
	unclaimedBytes       int64
}

type progress struct{ done, total int64 }

func (n *Node) contribution() contribution {
	done, attempt := n.Record.Settled || n.Record.Passed, n.OpenAttempt()
	c := contribution{
		open:     !done && n.Parent != nil && n.Hook == "",
		active:   !done && n.IsCall() && (!n.Record.Reopened || n.Record.Ticket != nil),
		daemon:   n.Record.Passed && !n.Record.Settled && n.IsCall(),
		busyPod:  attempt != nil && !n.Record.Passed,
		done:     done,
		settled:  n.Record.Settled,
		progress: n.progress(),
		attempt:  attempt.GetId(),
		wakeAt:   Earliest(TimeOf(n.Record.WakeAt), TimeOf(lookup.Next(n.Record.LookupList).GetAgainAt())),
	}
	c.ownBytes, c.largeBytes = n.valueBytes()
	if attempt != nil && attempt.ClaimedAt == nil {
		c.unclaimedBytes = n.Record.Pod.GetLaunchBytes()
	}
	return c
}

// progress is one unit for a node that does work of its own, unless its command has said otherwise.
func (n *Node) progress() progress {
	if !n.RunsPod() && n.Type != Container && n.Type != Suspend {
		return progress{}
	}
	p := progress{n.Progress.GetDone(), max(n.Progress.GetTotal(), 1)}
	if n.Phase == status.Succeeded {
		p.done = p.total
	}
	return p
}

func (n *Node) valueBytes() (own, large int) {
	for field := range largevalue.Of(n.Node) {
		if field.Large() {
			large += len(*field.Text)
		} else {
			own += len(*field.Text)
		}
	}
	for _, step := range n.Record.Steps {
		for _, item := range step.Items {
			own += len(item)
		}
	}
	return own, large
}

// reindex brings the counts and indexes in line with a node's record. Nothing else changes them.
func (t *Tree) reindex(n *Node) {
	was, is := n.counted, n.contribution()
	n.counted = is
	t.progress.total += is.progress.total - was.progress.total
	t.progress.done += is.progress.done - was.progress.done
	t.busyPods += difference(was.busyPod, is.busyPod)
	t.ownBytes += is.ownBytes - was.ownBytes
	t.addedBytes += max(0, is.ownBytes+is.largeBytes-was.ownBytes-was.largeBytes)
	t.unclaimedBytes += is.unclaimedBytes - was.unclaimedBytes
	if was.open != is.open {
		n.Parent.open += difference(was.open, is.open)
	}
	if was.attempt != is.attempt {
		delete(t.attempts, was.attempt)
		if is.attempt != "" {
			t.attempts[is.attempt] = n
		}
	}
	if !is.wakeAt.IsZero() && !is.wakeAt.Equal(was.wakeAt) {
		heap.Push(&t.timers, timer{is.wakeAt, n})
	}
	if n.IsStep() {
		n.Boundary.steps.reindex(n, was, is)
	}
	n.enqueue()
}

func (s *steps) reindex(n *Node, was, is contribution) {
	s.active += difference(was.active, is.active)
	if is.daemon {
		s.daemons[n] = true
	} else {
		delete(s.daemons, n)
	}
	if is.settled && !was.settled && n.IsCall() && n.Fails() && (s.failure == nil || n.Sequence < s.failure.Sequence) {
		s.failure = n
	}
	if is.done && !was.done && s.frontier != nil && n.Parent == n.Boundary {
		s.frontier.Done(n.Record.Step)
	}
}

func difference(was, is bool) int {
	switch {
	case was == is:
		return 0
	case is:
		return 1
	default:
		return -1
	}
}

// Size returns the number of nodes, and the bytes that their values and loop items take.
func (t *Tree) Size() (nodes, bytes int) { return len(t.nodes), t.ownBytes + t.largeValues.Size() }

// BusyPods counts the open attempts, less those of daemons that are up.
func (t *Tree) BusyPods() int { return t.busyPods }

// UnclaimedBytes is the size of the large launches that no executor has claimed.
func (t *Tree) UnclaimedBytes() int64 { return t.unclaimedBytes }

// Progress adds up that of all nodes.
func (t *Tree) Progress() *landfallv1.Progress {
	return &landfallv1.Progress{Done: t.progress.done, Total: t.progress.total}
}
