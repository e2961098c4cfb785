package nodeselector

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Nodes are a workflow's nodes, by ID.
type Nodes = map[string]*landfallv1.Node

// Steps returns the nodes that a user means by a name, oldest first, and none that is inside another of them.
// The name is the first of these that the workflow has:
//
//   - a pod's name;
//   - a step's or task's name, as [ParsePath] reads it, or a node's display name;
//   - a node's ID or full name;
//   - a template's name.
//
// So "load" gives each item of a loop in steps, and the one node that holds a task's items or a step's tries.
// If there is none, the error names what is near.
func Steps(nodes Nodes, name string) ([]*landfallv1.Node, error) {
	workflow := workflowName(nodes)
	for _, means := range meanings(workflow, name) {
		if found := outermost(nodes, means); len(found) > 0 && name != "" {
			return found, nil
		}
	}
	return nil, Unknown(workflow, name, StepNames(nodes))
}

func meanings(workflow, name string) []func(*landfallv1.Node) bool {
	path, isGroup := ParsePath(name), strings.HasSuffix(name, "]")
	return []func(*landfallv1.Node) bool{
		func(n *landfallv1.Node) bool {
			return slices.ContainsFunc(n.GetAttempts(), func(a *landfallv1.Attempt) bool { return a.GetPodName() == name })
		},
		func(n *landfallv1.Node) bool {
			return n.GetName() != workflow && (n.GetDisplayName() == name || !isGroup && path.Matches(PathOf(workflow, n)))
		},
		func(n *landfallv1.Node) bool { return n.GetId() == name || n.GetName() == name },
		func(n *landfallv1.Node) bool { return n.GetTemplateName() == name },
	}
}

// Means is for a workflow whose nodes are still to come. It says whether a node has a name in any of the ways
// that [Steps] lists or, if the name is known to be a step's, in that way.
func Means(workflow, name string, isStep bool) func(*landfallv1.Node) bool {
	ways := meanings(workflow, name)
	if isStep {
		return ways[1]
	}
	return func(n *landfallv1.Node) bool {
		return slices.ContainsFunc(ways, func(means func(*landfallv1.Node) bool) bool { return means(n) })
	}
}

// Unknown is the error for a name that is none of a workflow's steps.
func Unknown(workflow, name string, steps []string) error {
	const most = 20
	advice := spec.Suggest(name, slices.Values(steps))
	switch {
	case advice != "":
	case len(steps) == 0:
		advice = "it has no steps"
	case len(steps) > most:
		advice = fmt.Sprintf("it has %s and %d more", strings.Join(steps[:most], ", "), len(steps)-most)
	default:
		advice = "it has " + strings.Join(steps, ", ")
	}
	return fmt.Errorf("workflow %s has no step or pod %q: %s", workflow, name, advice)
}

// StepNames lists the names of the steps that have nodes, each once, oldest first. A workflow with no steps has
// its entrypoint's name instead.
func StepNames(nodes Nodes) (names []string) {
	workflow, seen := workflowName(nodes), map[string]bool{"": true}
	for _, n := range inOrder(slices.Collect(maps.Values(nodes))) {
		var name string
		if path := PathOf(workflow, n); len(path) > 0 {
			name = path[len(path)-1].Name
		}
		if name == "" && len(n.GetAttempts()) > 0 {
			name = n.GetTemplateName()
		}
		if !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// Pods returns the nodes with attempts that are among the steps or inside them, oldest first. It leaves out the
// hooks of the steps themselves, which have names of their own.
func Pods(nodes Nodes, steps []*landfallv1.Node) (pods []*landfallv1.Node) {
	chosen := map[string]bool{}
	for _, step := range steps {
		chosen[step.GetId()] = true
	}
	for _, n := range nodes {
		if len(n.GetAttempts()) > 0 && Within(nodes, n, func(around *landfallv1.Node) bool { return chosen[around.GetId()] }) {
			pods = append(pods, n)
		}
	}
	return inOrder(pods)
}

// Within reports whether a node is one that is meant, or is inside one and not in a hook of that one.
func Within(nodes Nodes, node *landfallv1.Node, means func(*landfallv1.Node) bool) bool {
	for inside := (*landfallv1.Node)(nil); node != nil; node, inside = nodes[node.GetParentId()], node {
		if inside.GetHook() == "" && means(node) {
			return true
		}
	}
	return false
}

func outermost(nodes Nodes, means func(*landfallv1.Node) bool) (found []*landfallv1.Node) {
	meant := map[string]bool{}
	for id, n := range nodes {
		meant[id] = means(n)
	}
	for id, n := range nodes {
		isOutermost := meant[id]
		for around := n; isOutermost && around != nil; around = nodes[around.GetParentId()] {
			isOutermost = !meant[around.GetParentId()]
		}
		if isOutermost {
			found = append(found, n)
		}
	}
	return inOrder(found)
}

func workflowName(nodes Nodes) string {
	for _, n := range nodes {
		if n.GetParentId() == "" && n.GetHook() == "" {
			return n.GetName()
		}
	}
	return ""
}

func inOrder(nodes []*landfallv1.Node) []*landfallv1.Node {
	slices.SortFunc(nodes, func(a, b *landfallv1.Node) int { return cmp.Compare(a.GetSequence(), b.GetSequence()) })
	return nodes
}
