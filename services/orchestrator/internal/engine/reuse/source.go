package reuse

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// Source holds the results that one run may reuse.
type Source struct {
	results Results
	history history
	// keysRead is nil until it is needed.
	keysRead library.Keys
}

// NewSource is for the workflow with a name.
func NewSource(workflow string, results Results) *Source {
	return &Source{results: results, history: newHistory(workflow)}
}

// Decision is what becomes of a new node. The zero value means that it runs, with nothing to explain.
type Decision struct {
	// Outputs is set if the node is to end with them, and with the Fingerprint.
	Outputs     *landfallv1.Values
	Fingerprint fingerprint.Fingerprint
	// RerunReason says why a step that has an earlier result runs again.
	RerunReason string
}

// Decide compares a new node with its step's earlier result. What a manual retry starts is meant to run.
func (s *Source) Decide(run *orchestratorv1.RunRecord, scopes *variables.Scopes, n *tree.Node) Decision {
	if n.IsTry() && len(n.Parent.Members) == 1 {
		return Decision{RerunReason: n.Parent.RerunReason}
	}
	document := s.results.Steps[s.history.path(n)]
	if document == nil || !Eligible(n) || run.Workflow.Retries > 0 || !n.Template().Body().InPod() {
		return Decision{}
	}
	var earlier result
	from := run.Workflow.Labels[spec.LabelResubmittedFrom]
	err := json.Unmarshal(document, &earlier)
	outputs, outputsErr := values.Unmarshal(earlier.Outputs)
	if cmp.Or(err, outputsErr) != nil || len(earlier.Fingerprint) == 0 {
		return Decision{RerunReason: "it is not known what it ran with in " + from}
	}
	s.results.LargeValues.Fill(largevalue.Fields(outputs))
	first := n
	if n.Type == tree.Retry {
		first = n.PreviewTry()
	}
	pod, err := launch.Resolve(run, scopes, first, &landfallv1.Attempt{PodName: n.Tree().PodName(first.Id, n.TemplateName, 0, 0)})
	if err != nil {
		return Decision{} // its launch will say what is wrong
	}
	own := pod.Fingerprint()
	if parts := fingerprint.Differences(own.With(suppliedInputs(n)), earlier.Fingerprint); len(parts) > 0 {
		return Decision{RerunReason: status.Shorten("it differs from " + from + " in " + strings.Join(parts, ", "))}
	}
	if reason := cmp.Or(whyStale(s.history.before(n), earlier), whyNotEnough(n, pod.Template, outputs)); reason != "" {
		return Decision{RerunReason: reason}
	}
	if folder, used := defaultFolder(pod); used {
		if s.keysRead == nil {
			s.keysRead = n.Tree().Library.OwnKeysRead(run.Workflow, scopes.Global())
		}
		if s.keysRead.Overlap(folder) {
			return Decision{RerunReason: "a step may look for its outputs by key, under this workflow's name"}
		}
	}
	return Decision{Outputs: outputs, Fingerprint: own}
}

// whyStale says why the outputs of a step that is itself unchanged cannot be trusted; "" if they can.
func whyStale(before upstream, earlier result) string {
	switch {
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
func whyNotEnough(n *tree.Node, template *spec.Template, outputs *landfallv1.Values) string {
	if outputs.Result == nil && launch.CapturesResult(n) && (template.Container != nil || template.Script != nil || template.ContainerSet != nil) {
		return "its result is needed, and was not kept"
	}
	for _, value := range outputs.Artifacts {
		stored, _ := values.ParseArtifact(value.Definition)
		if stored.Path != "" && stored.ArtifactGC != nil && stored.ArtifactGC.Strategy == spec.OnWorkflowCompletion {
			return "artifactGC has deleted the output " + value.Name
		}
	}
	return ""
}

// defaultFolder returns the key of a pod's folder, if any of its outputs would go there.
func defaultFolder(pod launch.Pod) (key string, used bool) {
	if !slices.ContainsFunc(pod.Template.Outputs.Artifacts, func(a spec.Artifact) bool { return a.Path != "" && !repository.Named(a.ArtifactLocation) }) {
		return "", false
	}
	key, err := pod.FolderKey()
	return key, err == nil
}
