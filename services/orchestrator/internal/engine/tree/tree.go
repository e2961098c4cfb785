// Package tree holds the nodes of one run, and all that follows from their records: the links between
// them, the counts that limits go by, their timers, and the queues in which they wait for room.
//
// It decides nothing. Whoever changes a node's record calls [Node.Touch], which brings the indexes in line
// and marks the node to be stored. A tree that is restored from its records is therefore the same as the original.
package tree

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// Tree is the nodes of one run. It is not safe for concurrent use.
type Tree struct {
	// Library holds the templates that the nodes run.
	Library  *library.Library
	workflow string

	index

	// The rest is about the reconciliation that is under way.
	now        *timestamppb.Timestamp
	added      int // nodes
	addedBytes int // of values
	woken      []*Node
	dirty      []*Node
}

type index struct {
	// Root is the entrypoint's node, or nil.
	Root     *Node
	nodes    map[string]*Node
	hooks    map[string]*Node // the workflow's
	attempts map[string]*Node // by the ID of the node's open attempt
	busyPods int
	progress progress
	held     queue
	timers   timers
	// largeValues are the nodes', once each, and ownBytes is the size of their other values.
	largeValues    largevalue.Set
	ownBytes       int
	unclaimedBytes int64
}

// New returns an empty tree for the workflow with a name.
func New(workflow string, templates *library.Library) *Tree {
	t := &Tree{Library: templates, workflow: workflow}
	t.Clear()
	return t
}

// Clear forgets all nodes.
func (t *Tree) Clear() {
	t.index = index{nodes: map[string]*Node{}, hooks: map[string]*Node{}, attempts: map[string]*Node{}}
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

// Start begins a reconciliation. All that the tree records in it shares the timestamp, which must not be changed.
func (t *Tree) Start(now *timestamppb.Timestamp) {
	t.now, t.added, t.addedBytes, t.woken, t.dirty = now, 0, 0, nil, nil
}

// Added returns how many nodes, and how many bytes of values, have been added since Start.
func (t *Tree) Added() (nodes, bytes int) { return t.added, t.addedBytes }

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
func (t *Tree) Add(at Placement, nodeType landfallv1.NodeType, sequence int64) *Node {
	t.added++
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
		n.steps = &steps{byName: map[string]*StepNodes{}, daemons: map[*Node]bool{}}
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
		n.Boundary.steps.add(n)
	}
	return n
}

// Node returns the node with an ID, or nil.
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

// Suspended returns the Suspend nodes that are waiting, and that a selector matches.
func (t *Tree) Suspended(selector nodeselector.Selector) []*Node {
	return slices.DeleteFunc(t.Unsettled(), func(n *Node) bool { return n.Type != Suspend || n.Phase != status.Running || !selector.Matches(n.Node) })
}

func bySequence(a, b *Node) int { return cmp.Compare(a.Sequence, b.Sequence) }
