package explain

import (
	"slices"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Culprits returns the innermost nodes through which a workflow, or a part of an open one, ended
// badly. The one that decided the outcome comes first. Failures that were retried, or put up with
// by what contains them, are left out. The nodes must be in the order of their creation.
func Culprits(nodes []*landfallv1.Node) []*landfallv1.Node {
	f := family{byID: map[string]*landfallv1.Node{}, members: map[string][]*landfallv1.Node{}}
	for _, node := range nodes {
		f.byID[node.Id] = node
		// Of all hooks, only the workflow's exit handler can change an outcome.
		if node.Hook == "" || node.Hook == spec.ExitHook && node.ParentId == "" {
			f.members[node.ParentId] = append(f.members[node.ParentId], node)
		}
	}
	return f.culprits(f.members[""])
}

// family is the tree of a run's nodes.
type family struct {
	byID map[string]*landfallv1.Node
	// members lists the nodes that each node contains. The roots are under "".
	members map[string][]*landfallv1.Node
}

func (f family) culprits(nodes []*landfallv1.Node) []*landfallv1.Node {
	var culprits []*landfallv1.Node
	for _, node := range nodes {
		if endedWell(node) {
			continue
		}
		inner := f.culprits(f.suspects(node))
		if endedBadly(node) && (len(inner) == 0 || ownFault(node, inner[0])) {
			culprits = append(culprits, node)
		}
		culprits = append(culprits, inner...)
	}
	return culprits
}

func endedWell(node *landfallv1.Node) bool { return node.FinishedAt != nil && !endedBadly(node) }

// ownFault reports whether a node ended for a reason of its own, such as a retryStrategy that could not
// be worked out, although something inside it failed too.
func ownFault(node, inner *landfallv1.Node) bool {
	return node.Cause == landfallv1.Cause_CAUSE_INVALID_SPEC && inner.Cause != node.Cause
}

// suspects are the nodes inside one that may count against it, the one that it blames first.
func (f family) suspects(node *landfallv1.Node) []*landfallv1.Node {
	members := f.members[node.Id]
	if node.Type == landfallv1.NodeType_NODE_TYPE_RETRY && len(members) > 0 {
		return members[len(members)-1:]
	}
	handled := map[string]bool{}
	for _, id := range node.HandledIds {
		handled[id] = true
	}
	suspects := slices.DeleteFunc(slices.Clone(members), func(m *landfallv1.Node) bool {
		return endedWell(m) || m.Tolerated || handled[m.Id] || heldBack(m)
	})
	blamed := f.byID[node.BlamedId]
	if blamed == nil {
		return suspects
	}
	// With failFast the blame passes over a step's group, which may itself be no suspect.
	if i := slices.IndexFunc(suspects, func(m *landfallv1.Node) bool { return m == blamed || m.Id == blamed.ParentId }); i >= 0 {
		blamed = suspects[i]
		suspects = slices.Delete(suspects, i, i+1)
	}
	return slices.Insert(suspects, 0, blamed)
}

// heldBack reports whether a node is a container that never ran, because one that it depends on failed.
func heldBack(node *landfallv1.Node) bool {
	return node.Type == landfallv1.NodeType_NODE_TYPE_CONTAINER && node.Cause == landfallv1.Cause_CAUSE_CHILD_FAILED
}
