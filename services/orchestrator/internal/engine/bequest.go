package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/expression"
	"github.com/landfall-workflows/landfall/pkg/largevalue"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/fingerprint"
)

// earlierSuccess is what a memoized resubmission knows of a step of the workflow that it comes from.
type earlierSuccess struct {
	// Fingerprint is empty if it is not known what the step ran with.
	Fingerprint fingerprint.Fingerprint `json:"fingerprint,omitempty"`
	Outputs     json.RawMessage         `json:"outputs"`
}

// Bequest is what a memoized resubmission may take over from a run.
type Bequest struct {
	// Steps are by their names less the workflow's. Their outputs give keys for the LargeValues.
	Steps       map[string]json.RawMessage
	LargeValues largevalue.Texts
}

// Bequest returns the steps that succeeded in pods. Daemons and exit handlers have to run again, and a cache is asked again.
func (r *Run) Bequest() Bequest {
	bequest, keys := Bequest{map[string]json.RawMessage{}, largevalue.Texts{}}, map[string]string{}
	for _, n := range r.nodes {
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
		success, known := earlierSuccess{Outputs: printValues(outputs)}, fingerprint.Fingerprint(n.record.Fingerprint)
		if len(known) == 0 {
			known = r.recoverFingerprint(n)
		}
		if len(known) > 0 {
			success.Fingerprint = known.With(suppliedInputs(n))
		}
		bequest.Steps[strings.TrimPrefix(n.Name, r.workflow.Name)] = json.RawMessage(toJSON(success))
	}
	return bequest
}

func (n *node) mayBeCarried() bool { return n.isCall() && !n.record.InHandler }

// noteLaunch records what a step is first launched with and, in a memoized resubmission, what it may write to.
func (r *Run) noteLaunch(n *node, pod resolvedPod, outputs []*landfallv1.Artifact) {
	if len(r.plan.inherited.Steps) > 0 {
		n.record.Writes = append(artifactPlaces(outputs), pod.volumePlaces(true)...)
	}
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
		step.Repository = r.record.Repository
	}
	return fingerprint.Of(step)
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
	if changeable || len(first.Attempts) == 0 {
		return nil
	}
	pod, err := r.resolvePod(first, first.Attempts[0])
	if err != nil {
		return nil
	}
	return r.fingerprint(call, pod)
}
