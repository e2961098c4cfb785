package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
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
	document := r.plan.inherited.Steps[r.stepPath(n)]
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
	if n.RerunReason = cmp.Or(r.whyStale(n, earlier), r.whyNotEnough(n, pod, outputs)); n.RerunReason != "" {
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

// whyStale says why the outputs of a step that is itself unchanged cannot be trusted; "" if they can.
func (r *Run) whyStale(n *node, earlier earlierSuccess) string {
	switch before := r.before(n); {
	case before.fresh != nil:
		return "it follows " + before.fresh.DisplayName + ", which was not carried over"
	case before.digest != earlier.Upstream:
		return "the steps before it are not the same"
	case earlier.SharedKey != "":
		return "another step has also written to the key " + earlier.SharedKey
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
	if shelf, err := r.shelfFor(template, pod.scope); err == nil && r.mayReadByKey(shelf.folder.Key()) {
		return "a step may look for its outputs by key, under this workflow's name"
	}
	return ""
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
