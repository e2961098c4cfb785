package tree

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/dag"
)

// maxPodNamePrefix leaves room, in Kubernetes' 253 characters, for the hash and a suffix.
const maxPodNamePrefix = 242

// Position is where a new node goes in the tree.
type Position struct {
	Name             string
	Parent, Boundary *Node
	// After holds the IDs of its predecessors.
	After     []string
	Step      string
	Item      *int32
	Hook      string
	InHandler bool
}

// Inside returns the position of a new member of a node.
func (n *Node) Inside(name string) Position {
	boundary := n.Boundary
	if n.IsBoundary() {
		boundary = n
	}
	return Position{Name: name, Parent: n, Boundary: boundary, InHandler: n.Record.InHandler}
}

// TaskPosition returns the position of a task in a DAG node, after its dependencies.
func (n *Node) TaskPosition(t *dag.Task) Position {
	at := n.Inside(n.Name + "." + t.Name)
	at.Step = t.Name
	for _, need := range t.Needs {
		at.After = append(at.After, n.Steps.Node(need.Name).Id)
	}
	return at
}

// displayName is the name less the boundary's, and less the step group's index.
func (at Position) displayName() string {
	if at.Boundary == nil {
		return at.Name
	}
	name := strings.TrimPrefix(at.Name, at.Boundary.Name)
	if _, step, found := strings.Cut(name, "."); found {
		return step
	}
	return name
}

// Depth counts the Steps and DAG nodes around the position.
func (at Position) Depth() (levels int) {
	for boundary := at.Boundary; boundary != nil; boundary = boundary.Boundary {
		levels++
	}
	return levels
}

// TryName is the name of the try of a Retry node that follows so many others.
func (n *Node) TryName(earlier int) string { return fmt.Sprintf("%s(%d)", n.Name, earlier) }

// PreviewTry returns the first try that a new Retry node would have, without adding it.
func (n *Node) PreviewTry() *Node {
	name := n.TryName(0)
	try := &Node{Record: &orchestratorv1.NodeRecord{}, Parent: n, Boundary: n.Boundary, tree: n.tree}
	try.Node = &landfallv1.Node{Id: n.tree.FreeID(name), Name: name, Inputs: n.Inputs}
	try.SetCallee(n.Callee())
	return try
}

// FreeID is Argo's ID for a node's name, with a suffix if another node has that already.
func (t *Tree) FreeID(name string) string {
	if name == t.workflow {
		return name
	}
	hash := fnv.New32a()
	hash.Write([]byte(name))
	plain := t.workflow + "-" + strconv.FormatUint(uint64(hash.Sum32()), 10)
	id := plain
	for suffix := 2; t.nodes[id] != nil; suffix++ {
		id = plain + "-" + strconv.Itoa(suffix)
	}
	return id
}

// PodName is Argo's name for the pod of the node with an ID. A replacement, and a pod of a workflow that
// has been retried, has a suffix, since the pod that it replaces may still be terminating.
func PodName(workflow *landfallv1.Workflow, id, template string, earlierAttempts int) string {
	name := workflow.Name
	if hash, found := strings.CutPrefix(id, name+"-"); found {
		if template != "" {
			name += "-" + strings.ToLower(template)
		}
		name = name[:min(len(name), maxPodNamePrefix)] + "-" + hash
	}
	if workflow.Retries > 0 {
		name += "-m" + strconv.Itoa(int(workflow.Retries))
	}
	if earlierAttempts > 0 {
		name += "-r" + strconv.Itoa(earlierAttempts)
	}
	return name
}

// Hooks are those of a step's call, or of the workflow.
type Hooks struct {
	// Owner is nil for the workflow.
	Owner *Node
	// Declared may include the exit hook.
	Declared spec.Hooks
	onExit   string
	tree     *Tree
}

// Hooks returns those of a node or, for nil, of the workflow. A node that is no call, or was skipped, declares none.
func (t *Tree) Hooks(owner *Node) Hooks {
	switch {
	case owner == nil:
		return Hooks{nil, t.Library.Spec.Hooks, t.Library.Spec.OnExit, t}
	case !owner.IsCall() || owner.Type == Skipped:
		return Hooks{Owner: owner, tree: t}
	}
	step := owner.Step()
	return Hooks{owner, step.Hooks, step.OnExit, t}
}

func (h Hooks) Empty() bool { return len(h.Declared) == 0 && h.onExit == "" }

// Get gives the two ways of writing an exit hook one form.
func (h Hooks) Get(name string) (spec.Hook, bool) {
	if name == spec.ExitHook && h.onExit != "" {
		return spec.Hook{Template: h.onExit}, true
	}
	hook, found := h.Declared[name]
	return hook, found
}

// Nodes returns the hooks that have started, by name.
func (h Hooks) Nodes() map[string]*Node {
	if h.Owner == nil {
		return h.tree.hooks
	}
	return h.Owner.Hooks
}

// Settled reports whether all that have started have settled.
func (h Hooks) Settled() bool {
	for _, hook := range h.Nodes() {
		if !hook.Record.Settled {
			return false
		}
	}
	return true
}

// Position returns where a hook's node goes.
func (h Hooks) Position(name string) Position {
	at := Position{Name: h.tree.workflow, Parent: h.Owner, Hook: name}
	if h.Owner != nil {
		at.Name, at.Boundary, at.InHandler = h.Owner.Name, h.Owner.Boundary, h.Owner.Record.InHandler
	}
	if name == spec.ExitHook {
		at.Name, at.InHandler = at.Name+".onExit", true
	} else {
		at.Name += ".hooks." + name
	}
	return at
}
