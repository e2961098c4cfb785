// Package tree holds the nodes of one run, and all that follows from their records: the links between
// them, the counts that limits go by, their timers, and the queues in which they wait for room.
//
// It decides nothing. Whoever changes a node's record calls [Node.Touch], which brings the indexes in line
// and marks the node to be stored. A tree that is restored from its records is therefore the same as the original.
package tree

import (
	"cmp"
	"container/heap"
	"iter"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/lookup"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// Tree is the nodes of one run. Only this package changes its fields. It is not safe for concurrent use.
type Tree struct {
	Library *library.Library
	// Root is the entrypoint's node, or nil.
	Root *Node
	// BusyPods counts the open attempts, less those of daemons that are up.
	BusyPods int
	// UnclaimedBytes is the size of the large launches that no executor has claimed.
	UnclaimedBytes int64
	// AddedNodes and AddedBytes, which are those of values, count what has been added since Start.
	AddedNodes, AddedBytes int

	workflow string
	nodes    map[string]*Node
	hooks    map[string]*Node // the workflow's
	attempts map[string]*Node // by the ID of the node's open attempt
	progress progress
	held     queue
	timers   timers
	// largeValues are the nodes', once each, and ownBytes is the size of their other values.
	largeValues largevalue.Set
	ownBytes    int

	// The rest is about the reconciliation that is under way.
	now   *timestamppb.Timestamp
	woken []*Node
	dirty []*Node
}

func New(workflow string, templates *library.Library) *Tree {
	return &Tree{Library: templates, workflow: workflow, nodes: map[string]*Node{}, hooks: map[string]*Node{}, attempts: map[string]*Node{}}
}

// Restore takes in stored records, which are of new nodes or newer than those that it has.
func (t *Tree) Restore(records []*orchestratorv1.NodeRecord) {
	// Parents come before their children, and siblings in the order of their creation.
	slices.SortFunc(records, func(a, b *orchestratorv1.NodeRecord) int {
		return cmp.Compare(a.GetNode().GetSequence(), b.GetNode().GetSequence())
	})
	for _, record := range records {
		n, known := t.nodes[record.GetNode().GetId()]
		if !known {
			n = t.attach(record)
		}
		n.Node, n.Record = record.GetNode(), record
		t.largeValues.Hold(largevalue.Of(n.Node))
		t.reindex(n)
	}
}

// Rebuild forgets all nodes, and restores the tree from some of their records. It keeps the time that Start gave.
func (t *Tree) Rebuild(records []*orchestratorv1.NodeRecord) {
	now := t.now
	*t = *New(t.workflow, t.Library)
	t.Start(now)
	t.Restore(records)
}

// Start begins a reconciliation. All that the tree records in it shares the timestamp, which must not be changed.
func (t *Tree) Start(now *timestamppb.Timestamp) {
	t.now, t.AddedNodes, t.AddedBytes, t.woken, t.dirty = now, 0, 0, nil, nil
}

// Flush returns the records that have been touched, in the order of their first change.
func (t *Tree) Flush() (records []*orchestratorv1.NodeRecord) {
	for _, n := range t.dirty {
		n.dirty = false
		t.largeValues.Hold(largevalue.Of(n.Node))
		records = append(records, n.Record)
	}
	t.dirty = nil
	return records
}

// Add adds a pending node. The caller fills it in, and then advances or ends it.
func (t *Tree) Add(at Position, nodeType landfallv1.NodeType, sequence int64) *Node {
	t.AddedNodes++
	created := &landfallv1.Node{
		Id: t.FreeID(at.Name), Name: at.Name, DisplayName: at.displayName(), Type: nodeType,
		Sequence: sequence, AfterIds: at.After, Hook: at.Hook,
		Phase: status.Pending, StartedAt: t.now,
	}
	if at.Parent != nil {
		created.ParentId = at.Parent.Id
	}
	if at.Boundary != nil {
		created.BoundaryId, created.TemplateSource = at.Boundary.Id, at.Boundary.TemplateSource
	}
	n := t.attach(&orchestratorv1.NodeRecord{Node: created, Step: at.Step, Item: at.Item, InHandler: at.InHandler})
	n.Touch()
	return n
}

// attach links a node into the tree.
func (t *Tree) attach(record *orchestratorv1.NodeRecord) *Node {
	n := &Node{Node: record.Node, Record: record, tree: t}
	n.Parent, n.Boundary = t.nodes[n.ParentId], t.nodes[n.BoundaryId]
	t.nodes[n.Id] = n
	if n.Type == Steps || n.Type == DAG {
		n.Steps = &StepState{ByName: map[string]*StepNodes{}, Daemons: map[*Node]bool{}}
	}
	switch {
	case n.Parent == nil && n.Hook == "":
		t.Root = n
	case n.Parent == nil:
		t.hooks[n.Hook] = n
	case n.Hook == "":
		n.Parent.Members = append(n.Parent.Members, n)
	case n.Parent.Hooks == nil:
		n.Parent.Hooks = map[string]*Node{n.Hook: n}
	default:
		n.Parent.Hooks[n.Hook] = n
	}
	if n.IsStep() {
		n.Boundary.Steps.add(n)
	}
	return n
}

func (t *Tree) Node(id string) *Node { return t.nodes[id] }

// WithAttempt returns the node whose open attempt has an ID, or nil.
func (t *Tree) WithAttempt(id string) *Node { return t.attempts[id] }

// All yields the nodes in no particular order.
func (t *Tree) All() iter.Seq[*Node] { return maps.Values(t.nodes) }

// InOrder returns all nodes, in the order of their creation.
func (t *Tree) InOrder() []*Node { return slices.SortedFunc(t.All(), bySequence) }

// Unsettled returns the nodes that have not settled, in the order of their creation.
func (t *Tree) Unsettled() (nodes []*Node) {
	for _, n := range t.nodes {
		if !n.Record.Settled {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, bySequence)
	return nodes
}

func bySequence(a, b *Node) int { return cmp.Compare(a.Sequence, b.Sequence) }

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
	asking := n.Record.Pod.GetAsking() && !n.Ended()
	c := contribution{
		open:     !done && n.Parent != nil && n.Hook == "",
		active:   !done && n.IsCall() && (!n.Record.Reopened || n.Record.Ticket != nil),
		daemon:   n.Record.Passed && !n.Record.Settled && n.IsCall(),
		busyPod:  asking || attempt != nil && !n.Record.Passed,
		done:     done,
		settled:  n.Record.Settled,
		progress: n.progress(),
		attempt:  attempt.GetId(),
		wakeAt:   Earliest(TimeOf(n.Record.WakeAt), TimeOf(lookup.Next(n.Record.LookupList).GetAgainAt())),
	}
	c.ownBytes, c.largeBytes = n.valueBytes()
	if asking || attempt != nil && attempt.ClaimedAt == nil {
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
	t.BusyPods += count(is.busyPod) - count(was.busyPod)
	t.ownBytes += is.ownBytes - was.ownBytes
	t.AddedBytes += max(0, is.ownBytes+is.largeBytes-was.ownBytes-was.largeBytes)
	t.UnclaimedBytes += is.unclaimedBytes - was.unclaimedBytes
	if was.open != is.open {
		n.Parent.open += count(is.open) - count(was.open)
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
		n.Boundary.Steps.reindex(n, was, is)
	}
	n.enqueue()
}

func (s *StepState) reindex(n *Node, was, is contribution) {
	s.Active += count(is.active) - count(was.active)
	if is.daemon {
		s.Daemons[n] = true
	} else {
		delete(s.Daemons, n)
	}
	if is.settled && !was.settled && n.IsCall() && n.Fails() && (s.FirstFailure == nil || n.Sequence < s.FirstFailure.Sequence) {
		s.FirstFailure = n
	}
	if is.done && !was.done && s.frontier != nil && n.Parent == n.Boundary {
		s.frontier.Done(n.Record.Step)
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// Size returns the number of nodes, and the bytes that their values and loop items take.
func (t *Tree) Size() (nodes, bytes int) { return len(t.nodes), t.ownBytes + t.largeValues.Size() }

func (t *Tree) Progress() *landfallv1.Progress {
	return &landfallv1.Progress{Done: t.progress.done, Total: t.progress.total}
}
