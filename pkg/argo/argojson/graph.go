package argojson

import (
	"cmp"
	"slices"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// workTypes are the types of node that do work of their own.
var workTypes = []landfallv1.NodeType{
	landfallv1.NodeType_NODE_TYPE_POD, landfallv1.NodeType_NODE_TYPE_HTTP,
	landfallv1.NodeType_NODE_TYPE_CONTAINER, landfallv1.NodeType_NODE_TYPE_SUSPEND,
}

// vertex is a node with its place in the run.
type vertex struct {
	*landfallv1.Node

	parent       *vertex
	members      []*vertex // what it contains, hooks aside, oldest first
	hasSuccessor bool      // a sibling comes after it
	cachedTails  []*vertex

	children    []string
	done, total int64
}

// graph is a run's nodes, oldest first, so that each comes after its parent.
type graph []*vertex

func newGraph(nodes []*landfallv1.Node) graph {
	g, byID := make(graph, len(nodes)), make(map[string]*vertex, len(nodes))
	for i, node := range nodes {
		g[i] = &vertex{Node: node}
		byID[node.GetId()] = g[i]
	}
	slices.SortStableFunc(g, func(a, b *vertex) int { return cmp.Compare(a.GetSequence(), b.GetSequence()) })
	g.nest(byID)
	g.link(byID)
	g.count()
	return g
}

func (g graph) nest(byID map[string]*vertex) {
	for _, v := range g {
		if v.parent = byID[v.GetParentId()]; v.parent != nil && v.GetHook() == "" {
			v.parent.members = append(v.parent.members, v)
		}
		for _, id := range v.GetAfterIds() {
			if earlier := byID[id]; earlier != nil {
				earlier.hasSuccessor = true
			}
		}
	}
}

// link turns containment and order into Argo's edges, which follow the order of running.
func (g graph) link(byID map[string]*vertex) {
	root := slices.IndexFunc(g, func(v *vertex) bool { return v.parent == nil && v.GetHook() == "" })
	for _, v := range g {
		if v.parent == nil && v.GetHook() != "" && v.GetHook() != spec.ExitHook && root >= 0 { // Argo joins the exit handler to no other node.
			g[root].children = append(g[root].children, v.GetId())
		}
		for _, from := range v.sources(byID) {
			from.children = append(from.children, v.GetId())
		}
	}
}

// sources gives the nodes that v hangs off.
func (v *vertex) sources(byID map[string]*vertex) []*vertex {
	var sources []*vertex
	for _, id := range v.GetAfterIds() {
		if earlier := byID[id]; earlier != nil {
			sources = append(sources, earlier.tails()...)
		}
	}
	if v.parent != nil && (len(sources) == 0 || v.isTry()) {
		return []*vertex{v.parent}
	}
	return sources
}

// tails gives the nodes that whatever follows v hangs off.
func (v *vertex) tails() []*vertex {
	switch {
	case v.cachedTails != nil:
	case len(v.members) == 0:
		v.cachedTails = []*vertex{v}
	case v.GetType() == landfallv1.NodeType_NODE_TYPE_RETRY:
		// Argo stops at the try, even if that has nodes of its own.
		v.cachedTails = v.members[len(v.members)-1:]
	case v.isBoundary() || v.GetType() == landfallv1.NodeType_NODE_TYPE_POD:
		v.cachedTails = tailsOf(v.outbound())
	default:
		v.cachedTails = tailsOf(v.members)
	}
	return v.cachedTails
}

// outbound gives the tails of a Steps node's last group, or of the leaves of a DAG or container set.
func (v *vertex) outbound() []*vertex {
	return tailsOf(slices.DeleteFunc(slices.Clone(v.members), func(member *vertex) bool { return member.hasSuccessor }))
}

func tailsOf(vertices []*vertex) []*vertex {
	var tails []*vertex
	for _, v := range vertices {
		tails = append(tails, v.tails()...)
	}
	return tails
}

// count sums the work inside each node. A hook counts towards what contains the node it hangs off.
func (g graph) count() {
	for _, v := range slices.Backward(g) {
		if slices.Contains(workTypes, v.GetType()) {
			done, total := v.GetProgress().GetDone(), max(v.GetProgress().GetTotal(), 1)
			if v.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED {
				done = total
			}
			v.done, v.total = v.done+done, v.total+total
		}
		container := v.parent
		if container != nil && v.GetHook() != "" {
			container = container.parent
		}
		if container != nil {
			container.done += v.done
			container.total += v.total
		}
	}
}

func (v *vertex) isBoundary() bool {
	return v.GetType() == landfallv1.NodeType_NODE_TYPE_STEPS || v.GetType() == landfallv1.NodeType_NODE_TYPE_DAG
}

func (v *vertex) isTry() bool {
	return v.parent != nil && v.parent.GetType() == landfallv1.NodeType_NODE_TYPE_RETRY && v.GetHook() == ""
}
