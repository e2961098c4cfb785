package launch

import (
	"cmp"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
)

// Step is the public form of a node's last launch, or of the first that it would have had.
func (r Resolver) Step(n *tree.Node) (*landfallv1.Step, error) {
	pod, err := r.resolveAgain(n, n.LastAttempt())
	if err != nil {
		return nil, err
	}
	whole, _, err := pod.Launch()
	if err != nil {
		return nil, err
	}
	step := &landfallv1.Step{
		NodeId: n.Id, Pod: string(whole.Pod), PodSpecPatches: whole.PodSpecPatches,
		InputArtifacts: whole.InputArtifacts, MirroringContainers: whole.MirroringContainers, Changed: r.changed(n, pod),
	}
	for _, task := range whole.Tasks {
		step.MainContainers = append(step.MainContainers, &landfallv1.MainContainer{Name: task.Container, Script: task.Script, After: task.After})
		for _, output := range task.OutputParameters {
			step.OutputParameterPaths = append(step.OutputParameterPaths, output.Path)
		}
	}
	for _, output := range pod.Template.Outputs.Artifacts {
		if output.Path != "" {
			step.OutputArtifactPaths = append(step.OutputArtifactPaths, output.Path)
		}
	}
	return step, nil
}

// resolveAgain takes a nil attempt for a node that has had none.
func (r Resolver) resolveAgain(n *tree.Node, attempt *landfallv1.Attempt) (Pod, error) {
	if !n.IsTry() && r.Library.RetryStrategy(n.Template()) != nil {
		n = n.PreviewTry()
	}
	return r.Resolve(n, cmp.Or(attempt, &landfallv1.Attempt{PodName: tree.PodName(r.Run.Workflow, n.Id, n.TemplateName, 0)}))
}

// changed compares a step with the fingerprint of its first launch. An entrypoint or a hook has none, so it is
// compared with what was just resolved, which finds the tags that are left to chance.
func (r Resolver) changed(n *tree.Node, resolved Pod) []string {
	call, attempt := n.CallNode(), n.LastAttempt()
	known := fingerprint.Fingerprint(call.Record.Fingerprint)
	if len(known) == 0 {
		known = resolved.Fingerprint()
	} else {
		if n = call; call.Type == tree.Retry && len(call.Members) > 0 {
			n = call.Members[0]
		}
		attempt = cmp.Or(n.Attempts...)
	}
	pod, err := r.resolveAgain(n, attempt)
	if err != nil {
		return nil
	}
	return fingerprint.Differences(pod.Fingerprint(), known)
}
