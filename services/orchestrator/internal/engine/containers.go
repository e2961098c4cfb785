package engine

import (
	"slices"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// addContainers gives each member of a containerSet a node, after those that it depends on.
func (r *Run) addContainers(pod *tree.Node) {
	set := pod.Template().ContainerSet
	if set == nil || len(pod.Members) > 0 {
		return
	}
	ids := map[string]string{}
	var add func(name string) string
	add = func(name string) string {
		if ids[name] != "" {
			return ids[name]
		}
		resolved, _ := expression.SubstituteKnown(name, r.scopes.Template(pod))
		at := pod.Inside(pod.Name + "." + resolved)
		at.Boundary = pod
		member := set.Containers[slices.IndexFunc(set.Containers, func(c spec.SetContainer) bool { return c.Name == name })]
		for _, need := range member.Dependencies {
			at.After = append(at.After, add(need))
		}
		n := r.add(at, tree.Container)
		n.SetCallee(pod.Callee())
		n.WaitFor(&landfallv1.Wait{
			Reason: landfallv1.WaitReason_WAIT_REASON_POD_STARTING, Message: "its pod, and the containers that it depends on",
			Next: "it starts after them, or ends with its pod",
		})
		ids[name] = n.Id
		return n.Id
	}
	for _, member := range set.Containers {
		add(member.Name)
	}
}

// updateContainers takes what an attempt that has been claimed says of its containers.
func (r *Run) updateContainers(pod *tree.Node, snapshots []*orchestratorv1.ContainerSnapshot) {
	for _, n := range pod.Members {
		index := slices.IndexFunc(snapshots, func(c *orchestratorv1.ContainerSnapshot) bool { return pod.Name+"."+c.Name == n.Name })
		if n.Ended() || index < 0 {
			continue
		}
		if started := snapshots[index].StartedAt; started != nil {
			n.Phase, n.StartedAt = status.Running, started
			n.WaitFor(&landfallv1.Wait{Reason: landfallv1.WaitReason_WAIT_REASON_COMMAND, Message: "its command is running", Next: "it ends with its command or its pod"})
		}
		if ending := snapshots[index].Ending; ending != nil {
			r.end(n, status.Because(ending.Cause, ending.Message))
			r.advance(n)
		}
	}
}

// endWithContainers ends a node, and with it any containers that have no ending of their own.
func (r *Run) endWithContainers(pod *tree.Node, how status.Outcome) {
	for _, n := range pod.Members {
		if n.Type == tree.Container && !n.Ended() {
			r.end(n, how)
			r.advance(n)
		}
	}
	r.end(pod, how)
}
