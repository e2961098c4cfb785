package tree

import (
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
)

// Short names for the types of node.
const (
	Pod       = landfallv1.NodeType_NODE_TYPE_POD
	Steps     = landfallv1.NodeType_NODE_TYPE_STEPS
	StepGroup = landfallv1.NodeType_NODE_TYPE_STEP_GROUP
	DAG       = landfallv1.NodeType_NODE_TYPE_DAG
	TaskGroup = landfallv1.NodeType_NODE_TYPE_TASK_GROUP
	Retry     = landfallv1.NodeType_NODE_TYPE_RETRY
	Skipped   = landfallv1.NodeType_NODE_TYPE_SKIPPED
	Suspend   = landfallv1.NodeType_NODE_TYPE_SUSPEND
	HTTP      = landfallv1.NodeType_NODE_TYPE_HTTP
	Container = landfallv1.NodeType_NODE_TYPE_CONTAINER
)

// Node is a stored node with its place in the run.
type Node struct {
	*landfallv1.Node

	Record *orchestratorv1.NodeRecord
	// Parent contains the node, and Boundary is the nearest Steps or DAG node around it.
	Parent, Boundary *Node
	// Members are the nodes that it contains, less its Hooks.
	Members []*Node
	Hooks   map[string]*Node

	tree    *Tree
	open    int    // members that hold up what follows them
	steps   *steps // for a Steps or DAG node
	cursor  cursor // for a StepGroup or TaskGroup
	counted contribution
	woken   bool
	dirty   bool
	queued  [3]bool // by Limit
}

// Callee is the template that a call runs.
type Callee struct {
	Name        string
	Source      *landfallv1.TemplateRevision
	ByReference bool
	Template    *spec.Template
}

// Callee returns what SetCallee has stored, which does not include the Template.
func (n *Node) Callee() Callee {
	return Callee{Name: n.TemplateName, Source: n.TemplateSource, ByReference: n.ByReference}
}

// SetCallee says which template a new node runs.
func (n *Node) SetCallee(callee Callee) {
	n.TemplateName, n.TemplateSource, n.ByReference = callee.Name, callee.Source, callee.ByReference
}

// Tree returns the tree that the node is in.
func (n *Node) Tree() *Tree { return n.tree }

// Template returns the template that a node runs; nil for a group, or if it could not be found.
func (n *Node) Template() *spec.Template {
	switch {
	case n.TemplateName != "":
		return n.tree.Library.Find(n.TemplateSource, n.TemplateName)
	case n.IsTry():
		return n.Parent.Template()
	case n.IsCall():
		return n.Step().Inline
	}
	return nil
}

// Step returns the step or task that made a node for which IsStep holds.
func (n *Node) Step() *spec.Step { return n.Boundary.Outline().Steps[n.Record.Step] }

// IsCall reports whether the node is a step's or task's own call of a template: not a group of such
// calls, a try or a hook.
func (n *Node) IsCall() bool {
	return n.Record.Step != "" && n.Hook == "" && n.Type != TaskGroup && !n.IsTry()
}

// IsStep reports whether the node is a call, or the TaskGroup of a task with a loop.
func (n *Node) IsStep() bool { return n.IsCall() || n.Type == TaskGroup }

// IsTry reports whether the node is one try of a Retry node.
func (n *Node) IsTry() bool { return n.Hook == "" && n.Parent != nil && n.Parent.Type == Retry }

// RunsPod reports whether the node has attempts.
func (n *Node) RunsPod() bool { return n.Type == Pod || n.Type == HTTP }

// Ended reports whether the node's phase is final.
func (n *Node) Ended() bool { return status.Ended(n.Phase) }

// EndedBadly reports whether the node's phase is Failed or Error.
func (n *Node) EndedBadly() bool { return status.EndedBadly(n.Phase) }

// Status is the phase that a workflow's own logic sees. A reused step shows as Skipped, and counts as Succeeded.
func (n *Node) Status() landfallv1.Phase {
	if n.Record.Inherited {
		return status.Succeeded
	}
	return n.Phase
}

// Ran reports whether a node's body, or for a Pod node its command, ever started.
func (n *Node) Ran() bool {
	if n.RunsPod() {
		return n.LastAttempt().GetClaimedAt() != nil
	}
	return n.Record.Begun
}

// HasOpenMembers reports whether any member has yet to settle, daemons that are up aside.
func (n *Node) HasOpenMembers() bool { return n.open > 0 }

// LastMember returns nil if there is none.
func (n *Node) LastMember() *Node {
	if len(n.Members) == 0 {
		return nil
	}
	return n.Members[len(n.Members)-1]
}

// LastTry returns the last try of a Retry node that has one, and any other node itself.
func (n *Node) LastTry() *Node {
	if n.Type == Retry && len(n.Members) > 0 {
		return n.LastMember()
	}
	return n
}

// CallNode returns the node that a call made: for a try its Retry node, and any other node itself.
func (n *Node) CallNode() *Node {
	if n.IsTry() {
		return n.Parent
	}
	return n
}

// LastAttempt returns nil if there is none.
func (n *Node) LastAttempt() *landfallv1.Attempt {
	if len(n.Attempts) == 0 {
		return nil
	}
	return n.Attempts[len(n.Attempts)-1]
}

// OpenAttempt returns the attempt that has not ended, or nil.
func (n *Node) OpenAttempt() *landfallv1.Attempt {
	if attempt := n.LastAttempt(); attempt.GetFinishedAt() == nil {
		return attempt
	}
	return nil
}

// Dismissed reports whether a node is a daemon, or a try of one, that nothing needs any more. One that
// is not a step is not needed once it is up.
func (n *Node) Dismissed() bool {
	n = n.CallNode()
	return n.Record.Passed && (!n.IsCall() || n.Boundary.Record.Closing)
}

// Touch must follow every change to a node's record.
func (n *Node) Touch() {
	if !n.dirty {
		n.dirty = true
		n.tree.dirty = append(n.tree.dirty, n)
	}
	n.tree.reindex(n)
}

// Begin marks a node that needs no pod of its own as running.
func (n *Node) Begin() {
	if !n.Record.Begun {
		n.Record.Begun, n.Phase = true, status.Running
		n.Touch()
	}
}

// SetDaemoned says whether a daemon is up. The first time that it is, what follows it may go on.
func (n *Node) SetDaemoned(up bool) {
	if n.Daemoned != up {
		n.Daemoned, n.Record.Passed = up, true
		n.Touch()
		n.WakeWaiters()
	}
}
