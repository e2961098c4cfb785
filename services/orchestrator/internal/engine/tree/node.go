package tree

import (
	"google.golang.org/protobuf/types/known/timestamppb"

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
	// Steps is nil but for a Steps or DAG node.
	Steps *StepState

	tree    *Tree
	open    int    // members that hold up what follows them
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

// Template returns the template that a node runs; nil for a group, or if it could not be found.
func (n *Node) Template() *spec.Template {
	switch {
	case n.TemplateName != "":
		template, _ := n.tree.Library.Find(n.TemplateSource, n.TemplateName)
		return template
	case n.IsTry():
		return n.Parent.Template()
	case n.IsCall():
		return n.Step().Inline
	}
	return nil
}

// Step returns the step or task that made a node for which IsStep holds.
func (n *Node) Step() *spec.Step { return n.Boundary.IndexedTemplate().Steps[n.Record.Step] }

// DeclaredHook returns the hook that made a hook's node.
func (n *Node) DeclaredHook() spec.Hook {
	hook, _ := n.tree.Hooks(n.Parent).Get(n.Hook)
	return hook
}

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

func (n *Node) Ended() bool { return status.Ended(n.Phase) }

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

// Close gives a node its final phase. The caller touches it.
func (n *Node) Close(how status.Outcome, at *timestamppb.Timestamp) {
	n.Phase, n.Cause, n.Message, n.FinishedAt = how.Phase, how.Cause, status.Shorten(how.Message), at
	n.BlamedId, n.Wait, n.Record.WakeAt, n.Record.HeldBy = how.BlamedID, nil, nil, NoLimit
	n.Daemoned = false
	for _, member := range n.Members {
		n.ResourceSeconds = AddUsage(n.ResourceSeconds, member.ResourceSeconds)
	}
}

// AddUsage adds resource seconds to a sum, which may be nil, and returns it.
func AddUsage(sum, more map[string]int64) map[string]int64 {
	for name, amount := range more {
		if sum == nil {
			sum = map[string]int64{}
		}
		sum[name] += amount
	}
	return sum
}

// RootCause returns the innermost node whose bad ending decided this one's, which may be itself.
func (n *Node) RootCause() *Node {
	for _, member := range n.Members {
		if member.Id == n.BlamedId {
			return member.RootCause()
		}
	}
	return n
}

// Fails reports whether a step's node ended badly in a way that its continueOn does not cover.
func (n *Node) Fails() bool { return n.EndedBadly() && !status.Tolerated(n.Phase, n.Step().ContinueOn) }
