package launch

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Work is the fingerprint that a journal compares. It has the input parameters, and leaves the artifacts to the journal.
func (p Pod) Work() fingerprint.Fingerprint {
	step, workflow := p.step(), p.run.Workflow
	step.Workflow = p.node.CallNode().Name // A node's ID follows from it.
	for i, volume := range step.Volumes {
		// A claim from a template is named after its run.
		if slices.ContainsFunc(p.run.VolumeClaims, func(c *landfallv1.VolumeClaim) bool { return c.Volume == volume.Name }) && volume.PersistentVolumeClaim != nil {
			step.Volumes[i].PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{}
		}
	}
	f := fingerprint.OfWork(step, workflow.Uid).With(&landfallv1.Values{Parameters: p.node.Inputs.GetParameters()})
	f.Set("the namespace", workflow.Namespace)
	if folder, err := p.folder(p.scope); err == nil && folder.logs {
		f.Set("archiveLogs", "")
	}
	for _, output := range p.node.Template().Outputs.Artifacts {
		if output.From+output.FromExpression != "" { // The engine makes it, from this run's artifacts.
			f.Set("the output "+output.Name+", which it passes on", workflow.Uid)
		}
	}
	if texts := p.textsOfLaterTries(); texts != nil {
		f.Set("what a later try gets", values.JSON(texts))
	}
	return f
}

// textsOfLaterTries are those whose values in the first try do not show what a later one gets, which may be
// the one that succeeds.
func (p Pod) textsOfLaterTries() (texts []string) {
	visit := func(_, text string) {
		roots := map[string]bool{}
		for _, path := range expression.TextReferences(text) {
			if len(path) > 0 {
				roots[path[0]] = true
			}
		}
		if roots["retries"] || roots["lastRetry"] {
			if texts = append(texts, text); roots["workflow"] {
				texts = append(texts, values.JSON(p.library.Spec.Arguments.Parameters))
			}
		}
	}
	expression.Walk(podFields(p.node.Template()), "", visit)
	expression.Walk(sharedFields(p.library.Spec), "", visit)
	slices.Sort(texts)
	return texts
}

// MayMountClaim reports whether the pods of a template may mount a volume claim, whatever its tags give.
func MayMountClaim(all *spec.WorkflowSpec, template *spec.Template) bool {
	if strings.Contains(all.PodSpecPatch+template.PodSpecPatch, "olume") || strings.HasPrefix(template.PodSpecPatch, "{{") {
		return true
	}
	volumes := slices.Concat(template.Volumes, all.Volumes)
	for _, container := range slices.Concat(containers(template), helperContainers(template.InitContainers, template)) {
		for _, mount := range container.VolumeMounts {
			i := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
			if i < 0 || volumes[i].PersistentVolumeClaim != nil {
				return true
			}
		}
	}
	return false
}
