// Package reuse decides what a memoized resubmission takes over from the workflow that it comes from.
// [Collect] gathers the results of that workflow's steps, and a [Source] says whether each new step may
// reuse one: only if it would do the same work, after the same steps, all of which were reused too.
package reuse

import (
	"encoding/json"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/launch"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/status"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/tree"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/variables"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/fingerprint"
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
func Collect(run *orchestratorv1.RunRecord, scopes *variables.Scopes, nodes *tree.Tree) Results {
	results, keys := Results{map[string]json.RawMessage{}, largevalue.Texts{}}, map[string]string{}
	all, history := nodes.InOrder(), newHistory(run.Workflow.Name)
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
			known = recoverFingerprint(run, scopes, n)
		}
		if len(known) > 0 {
			step.Fingerprint = known.With(suppliedInputs(n))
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

func suppliedInputs(n *tree.Node) *landfallv1.Values {
	return &landfallv1.Values{Parameters: n.Inputs.GetParameters(), Artifacts: slices.DeleteFunc(slices.Clone(n.Inputs.GetArtifacts()), values.IsAbsent)}
}

// recoverFingerprint is for a step that was stored without one. It gives none if the step's tags may
// have had other values when it ran, or if the step was itself reused unchecked.
func recoverFingerprint(run *orchestratorv1.RunRecord, scopes *variables.Scopes, n *tree.Node) fingerprint.Fingerprint {
	first := n
	if n.Type == tree.Retry && len(n.Members) > 0 {
		first = n.Members[0]
	}
	retriedSince := n.StartedAt.AsTime().Before(tree.TimeOf(run.RetriedAt))
	changeable := false
	launch.Walk(run, n, func(_, text string) {
		for _, tag := range expression.Tags(text) {
			changeable = changeable || strings.Contains(tag.Body, "workflow.outputs") ||
				(retriedSince && strings.Contains(tag.Body, "workflow.parameters")) || (tag.IsExpression && strings.Contains(tag.Body, "now"))
		}
	})
	if changeable || len(first.Attempts) == 0 {
		return nil
	}
	pod, err := launch.Resolve(run, scopes, first, first.Attempts[0])
	if err != nil {
		return nil
	}
	return pod.Fingerprint()
}
