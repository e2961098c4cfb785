package engine

import (
	"hash/fnv"
	"strconv"
	"strings"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// node is a stored node with its place in the run.
type node struct {
	*landfallv1.Node

	record *orchestratorv1.NodeRecord

	parent   *node
	boundary *node
	members  []*node // the nodes that it contains, less its hooks
	hooks    map[string]*node
	open     int    // members that hold up what follows them
	frame    *frame // for a Steps or DAG node
	cursor   cursor // for a StepGroup or TaskGroup
	// before and after are nil until a memoized resubmission needs them.
	before, after *upstream

	counted share
	woken   bool
	dirty   bool
	inLine  [3]bool // by Limit
}

func (n *node) ended() bool { return Ended(n.Phase) }

func (n *node) runsPod() bool { return n.Type == podNode || n.Type == httpNode }

func (n *node) lastMember() *node {
	if len(n.members) == 0 {
		return nil
	}
	return n.members[len(n.members)-1]
}

// isTry reports whether the node is one try of a Retry node.
func (n *node) isTry() bool { return n.Hook == "" && n.parent != nil && n.parent.Type == retryNode }

// isCall reports whether the node is a step's or task's own call of a template: not a group of such
// calls, a try or a hook.
func (n *node) isCall() bool {
	return n.record.Step != "" && n.Hook == "" && n.Type != taskGroupNode && !n.isTry()
}

// placement is where a new node goes.
type placement struct {
	name      string
	parent    *node
	boundary  *node
	after     []string
	step      string
	item      *int32
	hook      string
	inHandler bool
}

// inside places a node in a parent.
func inside(parent *node, name string) placement {
	boundary := parent.boundary
	if parent.frame != nil {
		boundary = parent
	}
	return placement{name: name, parent: parent, boundary: boundary, inHandler: parent.record.InHandler}
}

// create adds a pending node. The caller fills it in, and then advances or ends it.
func (r *Run) create(at placement, nodeType landfallv1.NodeType) *node {
	r.created++
	r.record.LastSequence++
	created := &landfallv1.Node{
		Id: r.freeID(at.name), Name: at.name, DisplayName: at.displayName(), Type: nodeType,
		Sequence: r.record.LastSequence, AfterIds: at.after, Hook: at.hook,
		Phase: pending, StartedAt: r.stamp(),
	}
	if at.parent != nil {
		created.ParentId = at.parent.Id
	}
	if at.boundary != nil {
		created.BoundaryId, created.TemplateSource = at.boundary.Id, at.boundary.TemplateSource
	}
	n := r.attach(&orchestratorv1.NodeRecord{Node: created, Step: at.step, Item: at.item, InHandler: at.inHandler})
	r.touch(n)
	r.enforceSize(at.inHandler)
	return n
}

// attach links a node into the tree.
func (r *Run) attach(record *orchestratorv1.NodeRecord) *node {
	n := &node{Node: record.Node, record: record}
	n.parent, n.boundary = r.nodes[n.ParentId], r.nodes[n.BoundaryId]
	r.nodes[n.Id] = n
	if n.Type == stepsNode || n.Type == dagNode {
		n.frame = &frame{steps: map[string]*stepNodes{}, daemons: map[*node]bool{}}
	}
	switch {
	case n.parent == nil && n.Hook == "":
		r.root = n
	case n.parent == nil:
		r.hooks[n.Hook] = n
	case n.Hook == "":
		n.parent.members = append(n.parent.members, n)
	case n.parent.hooks == nil:
		n.parent.hooks = map[string]*node{n.Hook: n}
	default:
		n.parent.hooks[n.Hook] = n
	}
	if n.isCall() || n.Type == taskGroupNode {
		n.boundary.frame.add(n)
	}
	return n
}

// freeID is Argo's ID for a node's name, with a suffix if another node has that already.
func (r *Run) freeID(name string) string {
	if name == r.workflow.Name {
		return name
	}
	hash := fnv.New32a()
	hash.Write([]byte(name))
	plain := r.workflow.Name + "-" + strconv.FormatUint(uint64(hash.Sum32()), 10)
	id := plain
	for suffix := 2; r.nodes[id] != nil; suffix++ {
		id = plain + "-" + strconv.Itoa(suffix)
	}
	return id
}

// displayName is the name less the boundary's, and less the step group's index.
func (at placement) displayName() string {
	if at.boundary == nil {
		return at.name
	}
	name := strings.TrimPrefix(at.name, at.boundary.Name)
	if _, step, found := strings.Cut(name, "."); found {
		return step
	}
	return name
}
