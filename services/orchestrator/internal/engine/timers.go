package engine

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// timers is a heap of the times at which nodes are to be looked at. An entry is not removed when its
// node changes its mind, but passed over when it comes to the top.
type timers []timer

type timer struct {
	at   time.Time
	node *node
}

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].at.Before(t[j].at) }
func (t timers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(entry any)    { *t = append(*t, entry.(timer)) } // container/heap's contract

func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

// first returns the earliest timer that still stands.
func (t *timers) first() (timer, bool) {
	for len(*t) > 0 {
		if top := (*t)[0]; top.at.Equal(top.node.counted.wakeAt) {
			return top, true
		}
		heap.Pop(t)
	}
	return timer{}, false
}

// wakeAt sets a node's one timer. The zero time clears it.
func (r *Run) wakeAt(n *node, at time.Time) {
	if at.Equal(timeOf(n.record.WakeAt)) {
		return
	}
	n.record.WakeAt = nil
	if !at.IsZero() {
		n.record.WakeAt = timestamppb.New(at)
	}
	r.touch(n)
}

func (r *Run) fireTimers() {
	var due []*node
	for first, ok := r.timers.first(); ok && !first.at.After(r.now); first, ok = r.timers.first() {
		heap.Pop(&r.timers)
		due = append(due, first.node)
	}
	// The heap's order among equal times depends on its history, which a restored run lacks.
	r.wakeInOrder(due)
	for _, n := range due {
		if !timeOf(n.record.WakeAt).After(r.now) {
			r.wakeAt(n, time.Time{})
		}
		r.askAgain(n)
	}
	r.askAgain(nil)
}

func (r *Run) wakeInOrder(nodes []*node) {
	slices.SortFunc(nodes, bySequence)
	for _, n := range nodes {
		r.wake(n)
	}
}

func bySequence(a, b *node) int { return cmp.Compare(a.Sequence, b.Sequence) }

func (r *Run) nextWake() time.Time {
	if Ended(r.workflow.Phase) {
		return r.expiry()
	}
	if r.spent() {
		return r.now
	}
	first, _ := r.timers.first()
	return earliest(earliest(first.at, r.deadline()), timeOf(openLookup(r.record.LookupList).GetAgainAt()))
}

// timeOf gives the zero time for nil.
func timeOf(stamp *timestamppb.Timestamp) time.Time {
	if stamp == nil {
		return time.Time{}
	}
	return stamp.AsTime()
}

// earliest takes the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
