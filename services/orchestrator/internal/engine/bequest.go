package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/fingerprint"
)

// earlierSuccess is what a memoized resubmission knows of a step of the workflow that it comes from.
type earlierSuccess struct {
	// Fingerprint is empty if it is not known what the step ran with.
	Fingerprint fingerprint.Fingerprint `json:"fingerprint,omitempty"`
	Outputs     json.RawMessage         `json:"outputs"`
	// Upstream is the digest of the steps that it followed.
	Upstream uint64 `json:"upstream,string"`
	// SharedKey is that of an output which another step may have overwritten.
	SharedKey string `json:"sharedKey,omitempty"`
}

// Reusable is what a memoized resubmission may take over from a run.
type Reusable struct {
	// Steps are by their names less the workflow's. Their outputs give keys for the LargeValues.
	Steps       map[string]json.RawMessage
	LargeValues largevalue.Texts
}

// Reusable returns the steps that succeeded in pods. Daemons and hooks have to run again, and a cache is asked again.
func (r *Run) Reusable() Reusable {
	bequest, keys := Reusable{map[string]json.RawMessage{}, largevalue.Texts{}}, map[string]string{}
	sharedKeys := r.sharedKeys()
	for _, n := range r.inOrder() {
		if !n.mayBeCarried() || !n.succeeded() || n.record.Passed || n.Memoization.GetHit() || !r.template(n).Body().InPod() {
			continue
		}
		outputs := proto.CloneOf(n.Outputs)
		for field := range largevalue.Fields(outputs) {
			if text := *field.Text; field.Large() {
				if keys[text] == "" {
					keys[text] = largevalue.Key(text)
				}
				bequest.LargeValues[keys[text]] = text
				field.SetKey(keys[text])
			}
		}
		success := earlierSuccess{Outputs: printValues(outputs), Upstream: r.before(n).digest, SharedKey: sharedKeys[n]}
		known := fingerprint.Fingerprint(n.record.Fingerprint)
		if len(known) == 0 {
			known = r.recoverFingerprint(n)
		}
		if len(known) > 0 {
			success.Fingerprint = known.With(suppliedInputs(n))
		}
		bequest.Steps[r.stepPath(n)] = json.RawMessage(toJSON(success))
	}
	return bequest
}

// sharedKeys returns the steps that have stored an output in the same place as another step, each with that key.
func (r *Run) sharedKeys() map[*node]string {
	writers, shared := map[string]*node{}, map[*node]string{}
	for _, n := range r.inOrder() {
		if n.isTry() || (!n.lastTry().runsPod() && !n.record.Inherited) {
			continue
		}
		for _, value := range n.Outputs.GetArtifacts() {
			artifact, err := parseArtifact(value.Definition)
			if err != nil || artifact.Path == "" {
				continue
			}
			place := toJSON(artifact.ArtifactLocation)
			if other := writers[place]; other != nil && other != n {
				shared[other], shared[n] = artifact.Key(), artifact.Key()
			}
			writers[place] = n
		}
	}
	return shared
}

func (n *node) mayBeCarried() bool {
	for outer := n; outer != nil; outer = outer.parent {
		if outer.Hook != "" {
			return false
		}
	}
	return n.isCall()
}

// noteLaunch records what a step is first launched with.
func (r *Run) noteLaunch(n *node, pod resolvedPod) {
	if n.isTry() {
		n = n.parent
	}
	if n.mayBeCarried() && len(n.record.Fingerprint) == 0 {
		n.record.Fingerprint = r.fingerprint(n, pod)
		r.touch(n)
	}
}

func (r *Run) fingerprint(call *node, pod resolvedPod) fingerprint.Fingerprint {
	step := fingerprint.Step{Workflow: r.workflow.Name, Template: *pod.template, Shared: *pod.shared, Volumes: pod.mountedVolumes()}
	if mayUseArtifacts(r.template(call)) {
		if shelf, err := r.shelfFor(pod.template, anonymous(pod.scope)); err == nil { // or its launch fails
			step.Repository = toJSON(shelf.folder)
		}
	}
	return fingerprint.Of(step)
}

// anonymous blanks the variables by which each run has a default folder of its own.
func anonymous(scope expression.Scope) expression.Scope {
	const blank = "-"
	workflow := expression.Vars{"name": blank, "uid": blank, "creationTimestamp": timestampVars(time.Time{})}
	named := expression.Strings{"name": blank}
	return expression.Merged{expression.Vars{"workflow": workflow, "pod": named, "node": named}, scope}
}

func suppliedInputs(n *node) *landfallv1.Values {
	return &landfallv1.Values{Parameters: n.Inputs.GetParameters(), Artifacts: slices.DeleteFunc(slices.Clone(n.Inputs.GetArtifacts()), isAbsent)}
}

// recoverFingerprint is for a step that was stored without one. It gives none if the step's tags may
// have had other values when it ran, or if the step was itself carried over unchecked.
func (r *Run) recoverFingerprint(call *node) fingerprint.Fingerprint {
	first := call
	if call.Type == retryNode && len(call.members) > 0 {
		first = call.members[0]
	}
	retriedSince := call.StartedAt.AsTime().Before(timeOf(r.record.RetriedAt))
	changeable := false
	check := func(_, text string) {
		for _, tag := range expression.Tags(text) {
			changeable = changeable || strings.Contains(tag.Body, "workflow.outputs") ||
				(retriedSince && strings.Contains(tag.Body, "workflow.parameters")) || (tag.IsExpression && strings.Contains(tag.Body, "now"))
		}
	}
	expression.Walk(podFields(r.template(call)), "", check)
	expression.Walk(podFieldsOfWorkflow(r.plan.spec), "", check)
	expression.Walk(r.plan.spec.Arguments, "", check)
	check("", r.record.Repository)
	if changeable || len(first.Attempts) == 0 {
		return nil
	}
	pod, err := r.resolvePod(first, first.Attempts[0])
	if err != nil {
		return nil
	}
	return r.fingerprint(call, pod)
}
