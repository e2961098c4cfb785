package tree

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
)

// Short names for the limits that may hold a node.
const (
	NoLimit       = orchestratorv1.Limit_LIMIT_UNSPECIFIED
	RunLimit      = orchestratorv1.Limit_LIMIT_RUN
	TemplateLimit = orchestratorv1.Limit_LIMIT_TEMPLATE
)

// Wake has a node, which may be nil, advanced in this reconciliation.
func (n *Node) Wake() {
	if n != nil && !n.woken {
		n.woken = true
		n.tree.woken = append(n.tree.woken, n)
	}
}

// WakeInOrder sorts nodes in the order of their creation, and wakes them.
func WakeInOrder(nodes []*Node) {
	slices.SortFunc(nodes, bySequence)
	for _, n := range nodes {
		n.Wake()
	}
}

// WakeWaiters wakes the nodes that may have waited for this one.
func (n *Node) WakeWaiters() {
	n.Parent.Wake()
	if !n.IsCall() {
		return
	}
	n.Boundary.Steps.held.wakeAll(TemplateLimit)
	if n.Record.Passed {
		n.Boundary.Wake() // a daemon outlives its group
	}
}

func (t *Tree) HasWoken() bool { return len(t.woken) > 0 }

// NextWoken takes the node that was woken first.
func (t *Tree) NextWoken() *Node {
	n := t.woken[0]
	t.woken, n.woken = t.woken[1:], false
	return n
}

// WaitFor says what a node waits for.
func (n *Node) WaitFor(wait *landfallv1.Wait) { n.Hold(NoLimit, wait) }

// Hold is WaitFor for a node that a limit keeps from starting work. It joins that limit's queue.
func (n *Node) Hold(limit orchestratorv1.Limit, wait *landfallv1.Wait) {
	wait.Since = Since(wait, n.Wait, n.tree.now)
	if limit != n.Record.HeldBy || !proto.Equal(wait, n.Wait) {
		n.Wait, n.Record.HeldBy = wait, limit
		n.Touch()
	}
	n.enqueue()
}

// WaitForMembers says that a node waits for those inside it.
func (n *Node) WaitForMembers() {
	if n.Wait.GetReason() != landfallv1.WaitReason_WAIT_REASON_CHILDREN {
		n.WaitFor(&landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_CHILDREN, Message: "the nodes inside it are running", Next: "it goes on as they end"})
	}
}

// Since keeps the start of an earlier wait for as long as the reason stays the same.
func Since(wait, earlier *landfallv1.Wait, now *timestamppb.Timestamp) *timestamppb.Timestamp {
	if wait.Since == nil && wait.Reason == earlier.GetReason() {
		return earlier.Since
	}
	return cmp.Or(wait.Since, now)
}

// queue holds the nodes that one limit keeps from starting work. Those that have since gone on are
// skipped when they come to the front.
type queue []*Node

func (n *Node) enqueue() {
	limit := n.Record.HeldBy
	if limit == NoLimit || n.queued[limit] {
		return
	}
	q := &n.tree.held
	if limit == TemplateLimit {
		q = &n.LimitedBy().Steps.held
	}
	n.queued[limit] = true
	*q = append(*q, n)
}

// LimitedBy returns the Steps or DAG node whose parallelism holds a node: the one whose steps it
// starts or, if a manual retry has reopened it, the one that it is a step of.
func (n *Node) LimitedBy() *Node {
	if n.IsBoundary() && !n.Record.Reopened {
		return n
	}
	return n.Boundary
}

func (q *queue) wakeFirst(limit orchestratorv1.Limit) bool {
	for len(*q) > 0 {
		n := (*q)[0]
		*q, n.queued[limit] = (*q)[1:], false
		if n.Record.HeldBy == limit {
			n.Wake()
			return true
		}
	}
	return false
}

func (q *queue) wakeAll(limit orchestratorv1.Limit) {
	for len(*q) > 0 {
		q.wakeFirst(limit)
	}
}

// WakeFirstHeld wakes the first node that RunLimit holds, and reports whether there was one.
func (t *Tree) WakeFirstHeld() bool { return t.held.wakeFirst(RunLimit) }

func (t *Tree) WakeAllHeld() { t.held.wakeAll(RunLimit) }

// Stranded reports whether nothing would ever wake an unsettled node. That is a bug in the engine.
func (n *Node) Stranded() bool {
	switch {
	case n.Record.Reopened || lookup.Next(n.Record.LookupList) != nil:
		return false
	case n.Ended():
		return Hooks{Owner: n}.Settled()
	case n.Wait.GetReason() == landfallv1.WaitReason_WAIT_REASON_UNSPECIFIED:
		return true
	case n.Record.HeldBy == TemplateLimit:
		return n.LimitedBy().Steps.Active == 0
	case n.Record.Ticket != nil && !n.Record.Ticket.Granted, n.Type == Suspend:
		return false
	case n.Type == Container:
		return n.Parent.Ended()
	case n.Type == Retry && len(n.Members) > 0 && !n.LastMember().Record.Settled, n.Record.Closing && len(n.Steps.Daemons) > 0:
		return false
	default:
		return n.open == 0 && n.OpenAttempt() == nil && n.Record.WakeAt == nil && n.Record.HeldBy != RunLimit
	}
}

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
