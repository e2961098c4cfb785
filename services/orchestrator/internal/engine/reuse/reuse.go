// Package reuse decides whether a step may take over a result of an earlier run, by its fingerprint and by
// what came before it.
//
// For a memoized resubmission, [Collect] gathers the results of the earlier workflow's steps, and [Source.Decide] says
// whether each new step may reuse one: only if it would do the same work, after the same steps, all of which
// were reused too.
//
// A run that keeps a journal knows more, such as the content of artifacts, and so may reuse a step that takes equal
// outputs from one that ran again. [Source.Start] describes a step to the journal, and [Choose] decides.
package reuse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/library"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
)

// Results are what a memoized resubmission may take over from a run.
type Results struct {
	// Steps are by their names less the workflow's. Their outputs give keys for the LargeValues.
	Steps       map[string]json.RawMessage
	LargeValues largevalue.Texts
}

// result is the stored form of one of the Steps.
type result struct {
	// Fingerprint is empty if it is not known what the step ran with.
	Fingerprint fingerprint.Fingerprint `json:"fingerprint,omitempty"`
	Outputs     json.RawMessage         `json:"outputs"`
	// Upstream is the digest of the steps that it followed.
	Upstream uint64 `json:"upstream,string"`
	// SharedKey is that of an output which another step may have overwritten.
	SharedKey string `json:"sharedKey,omitempty"`
}

// Collect returns the steps that succeeded in pods. Daemons and hooks have to run again, and a cache is asked again.
func Collect(pods launch.Resolver, nodes *tree.Tree) Results {
	results, keys := Results{map[string]json.RawMessage{}, largevalue.Texts{}}, map[string]string{}
	all, history := nodes.InOrder(), newHistory(pods.Run.Workflow.Name, nodes)
	shared := sharedKeys(all)
	for _, n := range all {
		if !Eligible(n) || n.Status() != status.Succeeded || n.Record.Passed || n.Memoization.GetHit() || !n.Template().Body().InPod() {
			continue
		}
		outputs := proto.CloneOf(n.Outputs)
		for field := range largevalue.Fields(outputs) {
			if text := *field.Text; field.Large() {
				if keys[text] == "" {
					keys[text] = largevalue.Key(text)
				}
				results.LargeValues[keys[text]] = text
				field.SetKey(keys[text])
			}
		}
		step := result{Outputs: values.Marshal(outputs), Upstream: history.before(n).digest, SharedKey: shared[n]}
		known := fingerprint.Fingerprint(n.Record.Fingerprint)
		if len(known) == 0 {
			known = recoverFingerprint(pods, n)
		}
		if len(known) > 0 {
			step.Fingerprint = known.With(supplied(n.Inputs))
		}
		results.Steps[history.path(n)] = json.RawMessage(values.JSON(step))
	}
	return results
}

// Eligible reports whether a node is a step's call outside any hook. No other is reused.
func Eligible(n *tree.Node) bool {
	for outer := n; outer != nil; outer = outer.Parent {
		if outer.Hook != "" {
			return false
		}
	}
	return n.IsCall()
}

// sharedKeys returns the steps that have stored an output in the same place as another step, each with that key.
func sharedKeys(nodes []*tree.Node) map[*tree.Node]string {
	writers, shared := map[string]*tree.Node{}, map[*tree.Node]string{}
	for _, n := range nodes {
		if n.IsTry() || (!n.LastTry().RunsPod() && !n.Record.Inherited) {
			continue
		}
		for _, value := range n.Outputs.GetArtifacts() {
			artifact, err := values.ParseArtifact(value.Definition)
			if err != nil || artifact.Path == "" {
				continue
			}
			place := values.JSON(artifact.ArtifactLocation)
			if other := writers[place]; other != nil && other != n {
				shared[other], shared[n] = artifact.Key(), artifact.Key()
			}
			writers[place] = n
		}
	}
	return shared
}

// supplied leaves out the optional artifacts that were not passed.
func supplied(inputs *landfallv1.Values) *landfallv1.Values {
	return &landfallv1.Values{Parameters: inputs.GetParameters(), Artifacts: slices.DeleteFunc(slices.Clone(inputs.GetArtifacts()), values.IsAbsent)}
}

// recoverFingerprint is for a step that was stored without one. It gives none if the step's tags may
// have had other values when it ran, or if the step was itself reused unchecked.
func recoverFingerprint(pods launch.Resolver, n *tree.Node) fingerprint.Fingerprint {
	first := n
	if n.Type == tree.Retry && len(n.Members) > 0 {
		first = n.Members[0]
	}
	retriedSince := n.StartedAt.AsTime().Before(tree.TimeOf(pods.Run.RetriedAt))
	changeable := false
	pods.Walk(n.Template(), func(_, text string) {
		for _, tag := range expression.Tags(text) {
			changeable = changeable || strings.Contains(tag.Body, "workflow.outputs") ||
				(retriedSince && strings.Contains(tag.Body, "workflow.parameters")) || (tag.IsExpression && strings.Contains(tag.Body, "now"))
		}
	})
	if changeable || len(first.Attempts) == 0 {
		return nil
	}
	pod, err := pods.Resolve(first, first.Attempts[0])
	if err != nil {
		return nil
	}
	return pod.Fingerprint()
}

// Source holds the results that one run may reuse.
type Source struct {
	results Results
	history history
	// These are nil until they are needed.
	keysRead library.Keys
	lineage  *lineage
}

func NewSource(workflow string, nodes *tree.Tree, results Results) *Source {
	return &Source{results: results, history: newHistory(workflow, nodes)}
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
func (s *Source) Decide(pods launch.Resolver, n *tree.Node) Decision {
	if n.IsTry() && len(n.Parent.Members) == 1 {
		return Decision{RerunReason: n.Parent.RerunReason}
	}
	workflow, document := pods.Run.Workflow, s.results.Steps[s.history.path(n)]
	if document == nil || !Eligible(n) || workflow.Retries > 0 || !n.Template().Body().InPod() {
		return Decision{}
	}
	var earlier result
	from := workflow.Labels[spec.LabelResubmittedFrom]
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
	pod, err := pods.Resolve(first, &landfallv1.Attempt{PodName: tree.PodName(workflow, first.Id, n.TemplateName, 0)})
	if err != nil {
		return Decision{} // its launch will say what is wrong
	}
	own := pod.Fingerprint()
	if parts := fingerprint.Differences(own.With(supplied(n.Inputs)), earlier.Fingerprint); len(parts) > 0 {
		return Decision{RerunReason: status.Shorten("it differs from " + from + " in " + strings.Join(parts, ", "))}
	}
	if reason := cmp.Or(whyStale(s.history.before(n), earlier), whyNotEnough(n, pod.Template, outputs), s.whyByKey(pods, pod)); reason != "" {
		return Decision{RerunReason: reason}
	}
	return Decision{Outputs: outputs, Fingerprint: own}
}

// whyByKey gives a reason to run a step whose outputs must lie under this run's own keys, or else "".
func (s *Source) whyByKey(pods launch.Resolver, pod launch.Pod) string {
	folder, used := pod.DefaultFolder()
	if used && s.keysRead == nil {
		s.keysRead = pods.Library.OwnKeysRead(pods.Run.Workflow, pods.Scopes.Global())
	}
	if used && s.keysRead.Overlap(folder) {
		return "a step may look for its outputs by key, under this workflow's name"
	}
	return ""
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

const resultNotKept = "its result is needed, and was not kept"

func needsResult(n *tree.Node, template *spec.Template) bool {
	return launch.CapturesResult(n) && (template.Container != nil || template.Script != nil || template.ContainerSet != nil)
}

// whyNotEnough says what this run needs of a step that its earlier outputs do not give; "" for nothing.
func whyNotEnough(n *tree.Node, template *spec.Template, outputs *landfallv1.Values) string {
	if outputs.Result == nil && needsResult(n, template) {
		return resultNotKept
	}
	for _, value := range outputs.Artifacts {
		stored, _ := values.ParseArtifact(value.Definition)
		if stored.Path != "" && stored.ArtifactGC != nil && stored.ArtifactGC.Strategy == spec.OnWorkflowCompletion {
			return "artifactGC has deleted the output " + value.Name
		}
	}
	return ""
}

// upstream sums up the steps in pods that lead to some point of a run. Steps also pass data in ways that no
// manifest shows, as through a database, so a step's outputs are only as fresh as all that came before it.
type upstream struct {
	// digest is the same in two runs if the same steps came first.
	digest uint64
	// fresh is one of those steps that was not reused, or nil.
	fresh *tree.Node
}

// and joins two. Their order does not count, since in a DAG it is a matter of timing.
func (u upstream) and(other upstream) upstream {
	return upstream{u.digest + other.digest, cmp.Or(u.fresh, other.fresh)}
}

// history works out the upstream of a run's nodes, once each.
type history struct {
	workflow     string
	nodes        *tree.Tree
	starts, ends map[*tree.Node]upstream
}

func newHistory(workflow string, nodes *tree.Tree) history {
	return history{workflow, nodes, map[*tree.Node]upstream{}, map[*tree.Node]upstream{}}
}

// before is what had ended when a node could start: what its parent follows, and its own predecessors.
func (h history) before(n *tree.Node) upstream {
	all, known := h.starts[n]
	if known || n == nil {
		return all
	}
	for _, id := range n.AfterIds {
		all = all.and(h.after(h.nodes.Node(id)))
	}
	if n.IsTry() && n != n.Parent.Members[0] {
		all = all.and(h.after(n.Parent.Members[slices.Index(n.Parent.Members, n)-1]))
	}
	h.starts[n] = all.and(h.before(n.Parent))
	return h.starts[n]
}

// after is for a node that holds up nothing any more, and so will gain no steps.
func (h history) after(n *tree.Node) upstream {
	if _, known := h.ends[n]; !known {
		all := h.within(n).and(h.before(n))
		// Mixed anew, or each diamond of a DAG would double the sum and shift the first steps out of it.
		h.ends[n] = upstream{hashOf(fmt.Sprint(all.digest)), all.fresh}
	}
	return h.ends[n]
}

// within leaves out hooks, which always run. A template that a cache stood in for counts as it did when it ran.
func (h history) within(n *tree.Node) (all upstream) {
	for _, member := range n.Members {
		all = all.and(h.within(member))
	}
	worked := n.IsCall() && n.Type != tree.Skipped && n.Template().Body().InPod()
	if worked && !n.Memoization.GetHit() {
		all.fresh = n
	}
	if worked || n.Record.Inherited || n.Memoization != nil {
		all.digest = hashOf(h.path(n))
	}
	return all
}

// path is a node's name less the workflow's, and so the same in a resubmission.
func (h history) path(n *tree.Node) string { return strings.TrimPrefix(n.Name, h.workflow) }

func hashOf(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}
