package engine

import (
	"container/heap"
	"time"
)

// share is what a node has added to the run's counts.
type share struct {
	open     bool // in its parent's
	active   bool // towards its boundary's parallelism
	daemon   bool // among its boundary's
	busyPod  bool // towards the workflow's parallelism
	done     bool // what follows it may go on
	settled  bool
	progress progress
	attempt  string // the ID of its open attempt
	wakeAt   time.Time
	// The sizes of its values, and of a large launch that is under way.
	ownBytes, largeBytes int
	unclaimedBytes       int64
}

type progress struct{ done, total int64 }

func (n *node) share() share {
	done := n.record.Settled || n.record.Passed
	own, large := n.valueBytes()
	return share{
		open:     !done && n.parent != nil && n.Hook == "",
		active:   !done && n.isCall() && (!n.record.Reopened || n.record.Ticket != nil),
		daemon:   n.record.Passed && !n.record.Settled && n.isCall(),
		busyPod:  n.openAttempt() != nil && !n.record.Passed,
		done:     done,
		settled:  n.record.Settled,
		progress: n.work(),
		attempt:  n.openAttempt().GetId(),
		wakeAt:   earliest(timeOf(n.record.WakeAt), timeOf(openLookup(n.record.LookupList).GetAgainAt())),

		ownBytes: own, largeBytes: large, unclaimedBytes: n.unclaimedBytes(),
	}
}

// work is one unit for a node that does work of its own, unless its command has said otherwise.
func (n *node) work() progress {
	if !n.runsPod() && n.Type != containerNode && n.Type != suspendNode {
		return progress{}
	}
	p := progress{n.Progress.GetDone(), max(n.Progress.GetTotal(), 1)}
	if n.Phase == succeeded {
		p.done = p.total
	}
	return p
}

// account brings the run's counts and indexes in line with a node's record.
func (r *Run) account(n *node) {
	was, is := n.counted, n.share()
	n.counted = is
	r.progress.total += is.progress.total - was.progress.total
	r.progress.done += is.progress.done - was.progress.done
	r.busyPods += difference(was.busyPod, is.busyPod)
	r.ownBytes += is.ownBytes - was.ownBytes
	r.addedBytes += max(0, is.ownBytes+is.largeBytes-was.ownBytes-was.largeBytes)
	r.unclaimedBytes += is.unclaimedBytes - was.unclaimedBytes
	if was.open != is.open {
		n.parent.open += difference(was.open, is.open)
	}
	if was.attempt != is.attempt {
		delete(r.attempts, was.attempt)
		if is.attempt != "" {
			r.attempts[is.attempt] = n
		}
	}
	if !is.wakeAt.IsZero() && !is.wakeAt.Equal(was.wakeAt) {
		heap.Push(&r.timers, timer{is.wakeAt, n})
	}
	if n.isCall() || n.Type == taskGroupNode {
		r.accountInFrame(n, was, is)
	}
	r.joinLine(n)
}

func (r *Run) accountInFrame(n *node, was, is share) {
	f := n.boundary.frame
	f.active += difference(was.active, is.active)
	if is.daemon {
		f.daemons[n] = true
	} else {
		delete(f.daemons, n)
	}
	if is.settled && !was.settled && n.isCall() && r.fails(n) && (f.failure == nil || n.Sequence < f.failure.Sequence) {
		f.failure = n
	}
	if is.done && !was.done && f.front != nil && n.parent == n.boundary {
		f.front.pass(n.record.Step)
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
