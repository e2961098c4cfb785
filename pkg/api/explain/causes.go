package explain

import (
	"slices"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// RootCauses returns the innermost nodes through which a workflow, or a part of an open one, ended
// badly. The one that decided the outcome comes first. Failures that were retried, or tolerated
// by what contains them, are left out. The nodes must be in the order of their creation.
func RootCauses(nodes []*landfallv1.Node) []*landfallv1.Node {
	t := tree{byID: map[string]*landfallv1.Node{}, children: map[string][]*landfallv1.Node{}}
	for _, node := range nodes {
		t.byID[node.Id] = node
		// Of all hooks, only the workflow's exit handler can change an outcome.
		if node.Hook == "" || node.Hook == spec.ExitHook && node.ParentId == "" {
			t.children[node.ParentId] = append(t.children[node.ParentId], node)
		}
	}
	return t.causes(t.children[""])
}

// tree is the tree of a run's nodes.
type tree struct {
	byID map[string]*landfallv1.Node
	// children lists the nodes that each node contains. The roots are under "".
	children map[string][]*landfallv1.Node
}

func (t tree) causes(nodes []*landfallv1.Node) []*landfallv1.Node {
	var causes []*landfallv1.Node
	for _, node := range nodes {
		if endedWell(node) {
			continue
		}
		inner := t.causes(t.candidates(node))
		if endedBadly(node) && (len(inner) == 0 || failedByItself(node, inner[0])) {
			causes = append(causes, node)
		}
		causes = append(causes, inner...)
	}
	return causes
}

func endedWell(node *landfallv1.Node) bool { return node.FinishedAt != nil && !endedBadly(node) }

// failedByItself reports whether a node ended for a reason of its own, such as a retryStrategy that could not
// be worked out, although something inside it failed too.
func failedByItself(node, inner *landfallv1.Node) bool {
	return node.Cause == landfallv1.Cause_CAUSE_INVALID_SPEC && inner.Cause != node.Cause
}

// candidates are the nodes inside one that may have made it fail. The one that it blames comes first.
func (t tree) candidates(node *landfallv1.Node) []*landfallv1.Node {
	children := t.children[node.Id]
	if node.Type == landfallv1.NodeType_NODE_TYPE_RETRY && len(children) > 0 {
		return children[len(children)-1:]
	}
	handled := map[string]bool{}
	for _, id := range node.HandledIds {
		handled[id] = true
	}
	candidates := slices.DeleteFunc(slices.Clone(children), func(m *landfallv1.Node) bool {
		return endedWell(m) || m.Tolerated || handled[m.Id] || neverRan(m)
	})
	blamed := t.byID[node.BlamedId]
	if blamed == nil {
		return candidates
	}
	// With failFast the blame skips a step's group, which may itself be no candidate.
	if i := slices.IndexFunc(candidates, func(m *landfallv1.Node) bool { return m == blamed || m.Id == blamed.ParentId }); i >= 0 {
		blamed = candidates[i]
		candidates = slices.Delete(candidates, i, i+1)
	}
	return slices.Insert(candidates, 0, blamed)
}

// neverRan reports whether a node is a container that never ran, because one that it depends on failed.
func neverRan(node *landfallv1.Node) bool {
	return node.Type == landfallv1.NodeType_NODE_TYPE_CONTAINER && node.Cause == landfallv1.Cause_CAUSE_CHILD_FAILED
}
