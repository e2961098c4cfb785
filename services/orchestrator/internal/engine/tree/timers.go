package tree

import (
	"container/heap"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// timers is a heap of the times at which nodes are to be woken. An entry is not removed when its
// node's timer changes, but skipped when it comes to the top.
type timers []timer

type timer struct {
	at   time.Time
	node *Node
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

// NextTimer is when the first node is due, for its own timer or to repeat a lookup. It is zero for never.
func (t *Tree) NextTimer() time.Time {
	for len(t.timers) > 0 {
		if top := t.timers[0]; top.at.Equal(top.node.counted.wakeAt) {
			return top.at
		}
		heap.Pop(&t.timers)
	}
	return time.Time{}
}

// WakeDue wakes the nodes that are due, and returns them.
func (t *Tree) WakeDue(now time.Time) (due []*Node) {
	for at := t.NextTimer(); !at.IsZero() && !at.After(now); at = t.NextTimer() {
		due = append(due, heap.Pop(&t.timers).(timer).node) // container/heap's contract
	}
	// The heap's order among equal times depends on its history, which a restored tree lacks.
	WakeInOrder(due)
	return due
}

// SetTimer sets a node's one timer. The zero time clears it.
func (n *Node) SetTimer(at time.Time) {
	if at.Equal(TimeOf(n.Record.WakeAt)) {
		return
	}
	n.Record.WakeAt = nil
	if !at.IsZero() {
		n.Record.WakeAt = timestamppb.New(at)
	}
	n.Touch()
}

// TimeOf gives the zero time for nil.
func TimeOf(stamp *timestamppb.Timestamp) time.Time {
	if stamp == nil {
		return time.Time{}
	}
	return stamp.AsTime()
}

// Earliest takes the zero time as never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
