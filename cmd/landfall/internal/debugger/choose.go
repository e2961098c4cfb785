package debugger

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/api/explain"
	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// mostNames is how many steps a message lists.
const mostNames = 10

// Choice is the step, and which of its containers, a user means.
type Choice struct {
	Node      *landfallv1.Node
	Container string
	// Note says which other steps might have been meant.
	Note string
}

// chooser indexes a run's nodes.
type chooser struct {
	run     *client.Run
	members map[string][]*landfallv1.Node
}

// Choose takes an empty name for the step that failed. Of a step's tries it takes the last, and of several
// steps the only one that failed.
func Choose(run *client.Run, name string) (Choice, error) {
	c := chooser{run, map[string][]*landfallv1.Node{}}
	nodes := run.Nodes.InOrder()
	for _, n := range nodes {
		if n.GetHook() == "" {
			c.members[n.GetParentId()] = append(c.members[n.GetParentId()], n)
		}
	}
	if name == "" {
		return c.failed(nodes)
	}
	named, err := nodeselector.Steps(run.Nodes, name)
	if err != nil {
		return Choice{}, err
	}
	steps := c.stepsIn(named)
	failed := slices.DeleteFunc(slices.Clone(steps), func(n *landfallv1.Node) bool { return !client.EndedBadly(n.GetPhase()) })
	switch {
	case len(steps) == 0:
		return Choice{Node: named[0]}, nil // The server says why it has no pod.
	case len(steps) == 1:
		return c.choice(steps[0], ""), nil
	case len(failed) == 1:
		return c.choice(failed[0], fmt.Sprintf("Of the %d steps that %q means, this is the one that failed.", len(steps), name)), nil
	case len(failed) > 1:
		return Choice{}, fmt.Errorf("%q means %d steps, of which several failed: name one of %s", name, len(steps), c.list(failed))
	}
	return Choice{}, fmt.Errorf("%q means %d steps: name one of %s", name, len(steps), c.list(steps))
}

func (c chooser) failed(nodes []*landfallv1.Node) (Choice, error) {
	causes := explain.RootCauses(nodes)
	failed, all := c.stepsIn(causes), c.stepsIn(c.members[""])
	switch {
	case len(failed) > 1:
		return c.choice(failed[0], "Also failed: "+c.list(failed[1:])+"."), nil
	case len(failed) == 1:
		return c.choice(failed[0], ""), nil
	case len(causes) > 0:
		return Choice{Node: causes[0]}, nil
	case len(all) == 1:
		return c.choice(all[0], ""), nil
	case len(all) == 0:
		return Choice{}, fmt.Errorf("no step of workflow %s has got as far as a container", c.run.Workflow.GetName())
	}
	return Choice{}, fmt.Errorf("no step has made workflow %s fail: name one of %s", c.run.Workflow.GetName(), c.list(all))
}

// stepsIn gives those among and inside the nodes that had a pod, or would have if their results had not been reused.
func (c chooser) stepsIn(nodes []*landfallv1.Node) (steps []*landfallv1.Node) {
	for _, n := range nodes {
		members := c.members[n.GetId()]
		switch kind := n.GetType(); {
		case kind == landfallv1.NodeType_NODE_TYPE_RETRY && len(members) > 0:
			steps = append(steps, c.stepsIn(members[len(members)-1:])...)
		case kind == landfallv1.NodeType_NODE_TYPE_POD, kind == landfallv1.NodeType_NODE_TYPE_CONTAINER, kind == landfallv1.NodeType_NODE_TYPE_RETRY,
			kind == landfallv1.NodeType_NODE_TYPE_SKIPPED && n.GetOutputs() != nil:
			steps = append(steps, n)
		default:
			steps = append(steps, c.stepsIn(members)...)
		}
	}
	return steps
}

// initContainer finds its name in a failure's message, since it has no node.
var initContainer = regexp.MustCompile(`init container "([-a-z0-9]+)"`)

// choice picks the container that failed.
func (c chooser) choice(n *landfallv1.Node, note string) Choice {
	if n.GetType() == landfallv1.NodeType_NODE_TYPE_CONTAINER {
		return Choice{c.run.Nodes[n.GetParentId()], n.GetDisplayName(), note}
	}
	if name := initContainer.FindStringSubmatch(n.GetMessage()); name != nil && n.GetCause() == landfallv1.Cause_CAUSE_INIT_CONTAINER {
		return Choice{n, name[1], note}
	}
	for _, member := range c.members[n.GetId()] {
		if client.EndedBadly(member.GetPhase()) && member.GetCause() != landfallv1.Cause_CAUSE_CHILD_FAILED {
			return Choice{n, member.GetDisplayName(), note}
		}
	}
	return Choice{Node: n, Note: note}
}

func (c chooser) list(steps []*landfallv1.Node) string {
	var names []string
	for _, n := range steps[:min(len(steps), mostNames)] {
		names = append(names, nameOf(c.run, n))
	}
	if len(steps) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(steps)-mostNames)
	}
	return strings.Join(names, ", ")
}

// nameOf is a name that Choose takes for a node, and for no other.
func nameOf(run *client.Run, n *landfallv1.Node) string {
	var parts []string
	for _, element := range nodeselector.PathOf(run.Workflow.GetName(), n) {
		part := element.Name
		if len(element.Which) > 0 {
			part += "(" + strings.Join(element.Which, ")(") + ")"
		}
		parts = append(parts, part)
	}
	name := cmp.Or(strings.TrimPrefix(strings.Join(parts, "."), "."), n.GetTemplateName())
	if found, _ := nodeselector.Steps(run.Nodes, name); len(found) != 1 || found[0] != n {
		return n.GetId()
	}
	return name
}

// daemonsOf names the daemons that were up when a step started.
func daemonsOf(run *client.Run, step *landfallv1.Node) (names []string) {
	start := step.GetStartedAt().AsTime()
	for _, n := range run.Nodes.InOrder() {
		// Only a daemon succeeds by being stopped.
		dismissed := n.GetPhase() == landfallv1.Phase_PHASE_SUCCEEDED && explain.LastAttempt(n).GetCause() == landfallv1.Cause_CAUSE_CANCELLED
		wasUp := n.GetDaemoned() || dismissed && n.GetFinishedAt().AsTime().After(start)
		if wasUp && len(n.GetAttempts()) > 0 && n.GetStartedAt().AsTime().Before(start) && len(names) < mostNames {
			names = append(names, nameOf(run, n))
		}
	}
	return names
}
