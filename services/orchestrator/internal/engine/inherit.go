package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/expression"
	"github.com/landfall-workflows/landfall/pkg/largevalue"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// inherit ends a new node with the outputs that its step had in an earlier workflow, or says why the
// step runs again. What a manual retry starts is meant to run.
func (r *Run) inherit(n *node) {
	if n.isTry() && len(n.parent.members) == 1 {
		n.RerunReason = n.parent.RerunReason
	}
	document := r.plan.inherited.Steps[strings.TrimPrefix(n.Name, r.workflow.Name)]
	if document == nil || !n.mayBeCarried() || r.workflow.Retries > 0 || !r.template(n).Body().InPod() {
		return
	}
	var earlier earlierSuccess
	source := r.workflow.Labels[spec.LabelResubmittedFrom]
	err := json.Unmarshal(document, &earlier)
	outputs, outputsErr := parseValues(earlier.Outputs)
	if cmp.Or(err, outputsErr) != nil || len(earlier.Fingerprint) == 0 {
		n.RerunReason = "it is not known what it ran with in " + source
		return
	}
	r.plan.inherited.LargeValues.Fill(largevalue.Fields(outputs))
	pod, err := r.previewPod(n)
	if err != nil {
		return // its launch will say what is wrong
	}
	own := r.fingerprint(n, pod)
	if parts := fingerprint.Differences(own.With(suppliedInputs(n)), earlier.Fingerprint); len(parts) > 0 {
		n.RerunReason = outcome{message: "it differs from " + source + " in " + strings.Join(parts, ", ")}.shortMessage()
		return
	}
	if n.RerunReason = cmp.Or(r.whyStale(n, pod, outputs), r.whyNotEnough(n, pod, outputs)); n.RerunReason != "" {
		return
	}
	n.Type, n.Outputs, n.record.Inherited, n.record.Fingerprint = skippedNode, outputs, true, own
	r.end(n, outcome{phase: skipped, message: "it succeeded in " + source})
}

// previewPod resolves the pod that a new call would launch first.
func (r *Run) previewPod(n *node) (resolvedPod, error) {
	if n.Type == retryNode {
		name := tryName(n, 0)
		try := &landfallv1.Node{Id: r.freeID(name), Name: name, Inputs: n.Inputs}
		n = &node{Node: try, record: &orchestratorv1.NodeRecord{}, parent: n, boundary: n.boundary}
		n.runs(n.parent.callee())
	}
	return r.resolvePod(n, &landfallv1.Attempt{PodName: r.podName(n.Id, n.TemplateName, 0)})
}

// whyStale says how this run has changed what a step works on, although all its names are the same; "" if it has not.
func (r *Run) whyStale(n *node, pod resolvedPod, outputs *landfallv1.Values) string {
	used := slices.Concat(artifactPlaces(suppliedInputs(n).Artifacts), artifactPlaces(outputs.Artifacts), pod.volumePlaces(false))
	if data := pod.template.Data; data != nil && data.Source.ArtifactPaths != nil {
		used = append(used, keyPlace(data.Source.ArtifactPaths.Key()))
	}
	for _, place := range used {
		if writer := r.written.find(place); writer != nil {
			return writer.DisplayName + " has run, and may have changed " + describePlace(place)
		}
	}
	for outer := n.boundary; outer != nil; outer = outer.boundary {
		if outer.frame != nil && len(outer.frame.daemons) > 0 {
			return "it follows a daemon, which has started anew"
		}
	}
	return ""
}

// whyNotEnough says what this run needs of a step that its earlier outputs do not give; "" for nothing.
func (r *Run) whyNotEnough(n *node, pod resolvedPod, outputs *landfallv1.Values) string {
	template := pod.template
	if outputs.Result == nil && r.resultUsed(n) && (template.Container != nil || template.Script != nil || template.ContainerSet != nil) {
		return "its result is needed, and was not kept"
	}
	for _, value := range outputs.Artifacts {
		stored, _ := parseArtifact(value.Definition)
		if stored.Path != "" && stored.ArtifactGC != nil && stored.ArtifactGC.Strategy == onWorkflowCompletion {
			return "artifactGC has deleted the output " + value.Name
		}
	}
	inFolder := func(a spec.Artifact) bool { return a.Path != "" && !repository.Named(a.ArtifactLocation) }
	if !slices.ContainsFunc(template.Outputs.Artifacts, inFolder) {
		return ""
	}
	if shelf, err := r.shelfFor(template, pod.scope); err == nil && r.ownKeysRead().find(keyPlace(shelf.folder.Key())) != nil {
		return "a step may look for its outputs by key, under this workflow's name"
	}
	return ""
}

// ownKeysRead holds the keys with the workflow's name or UID in them that any step may read, each as
// far as it is known before that step starts.
func (r *Run) ownKeysRead() *places {
	if r.read != nil {
		return r.read
	}
	r.read = &places{}
	for _, artifact := range r.plan.artifactsRead() {
		key, _ := expression.SubstituteKnown(artifact.Key(), r.globalScope())
		if known, _, tagged := strings.Cut(key, "{{"); tagged {
			key = known[:max(strings.LastIndex(known, "/"), 0)]
		}
		if strings.Contains(key, r.workflow.Name) || strings.Contains(key, r.workflow.Uid) {
			r.read.add(keyPlace(key), r.root)
		}
	}
	return r.read
}

// artifactsRead returns every input, argument and data source in the program.
func (p *plan) artifactsRead() []spec.Artifact {
	all := slices.Clone(p.spec.Arguments.Artifacts)
	addHooks := func(hooks spec.Hooks) {
		for _, hook := range hooks {
			all = append(all, hook.Arguments.Artifacts...)
		}
	}
	var add func(*spec.Template)
	add = func(t *spec.Template) {
		all = append(all, t.Inputs.Artifacts...)
		if t.Data != nil && t.Data.Source.ArtifactPaths != nil {
			all = append(all, *t.Data.Source.ArtifactPaths)
		}
		for _, step := range stepsOf(t) {
			all = append(all, step.Arguments.Artifacts...)
			if addHooks(step.Hooks); step.Inline != nil {
				add(step.Inline)
			}
		}
	}
	addHooks(p.spec.Hooks)
	for _, l := range p.libraries {
		for _, template := range l.named {
			add(template)
		}
	}
	return all
}

// succeeded counts an inherited node, which shows as Skipped, as the success that it stands for.
func (n *node) succeeded() bool { return n.Phase == succeeded || n.record.Inherited }

// status is the phase that a workflow's own logic sees.
func (n *node) status() landfallv1.Phase {
	if n.record.Inherited {
		return succeeded
	}
	return n.Phase
}
