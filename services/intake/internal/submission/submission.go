// Package submission owns the record that the intake keeps in a Workflow's annotation landfall.io/receipt,
// and decides from it whether the object may be submitted. It does no I/O.
//
// The object's UID is the submission's idempotency key, which the API remembers until an hour after
// the run's deletion. The record covers all later times: it is written before the first submission,
// and no submission is made once it is nearly that old.
package submission

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
)

// keyLifetime is the API's hour, less room for a slow call and for the replicas' clocks.
const keyLifetime = 45 * time.Minute

// Record says how far an object has been taken.
type Record struct {
	// Object is its UID. A copy of an object has another, and so no record.
	Object  string    `json:"object"`
	TakenAt time.Time `json:"takenAt"`
	// NamespaceUID is that of its namespace then, for its run to be marked with.
	NamespaceUID string `json:"namespaceUID,omitempty"`
	// Refused is the digest of a spec that was refused, and so never ran.
	Refused string `json:"refused,omitempty"`
	// Closed says that it has no run, but may have had one.
	Closed bool `json:"closed,omitempty"`

	// Run is the run's UID, and Revision the state of it that the status shows.
	Run      string `json:"run,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// Applied are the controls that the run has been told of.
	Applied Controls `json:"passed,omitzero"`
}

// Controls are the fields of a spec that still count once it runs.
type Controls struct {
	Suspend  bool   `json:"suspend,omitempty"`
	Shutdown string `json:"shutdown,omitempty"`
}

// ControlsOf reads them from an object.
func ControlsOf(object *unstructured.Unstructured) (c Controls) {
	c.Suspend, _, _ = unstructured.NestedBool(object.Object, "spec", "suspend")
	if shutdown, _, _ := unstructured.NestedString(object.Object, "spec", "shutdown"); shutdown == "Stop" || shutdown == "Terminate" {
		c.Shutdown = shutdown
	}
	return c
}

// Of gives an object's record, or the zero value.
func Of(object *unstructured.Unstructured) (r Record) {
	if json.Unmarshal([]byte(object.GetAnnotations()[crd.AnnotationReceipt]), &r) != nil || r.Object != string(object.GetUID()) {
		return Record{}
	}
	return r
}

// Attach puts the record on an object.
func (r Record) Attach(object *unstructured.Unstructured) {
	r.Object = string(object.GetUID())
	text, _ := json.Marshal(r) // It has only text, numbers and a time of this era.
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{crd.AnnotationReceipt: string(text)}))
}

// SpecDigest is what [Record.Refused] holds.
func SpecDigest(object *unstructured.Unstructured) string {
	return crd.Digest(string(crd.ManifestOf(object).Spec))
}

// Step is what to do about an object that has no run.
type Step string

// The steps.
const (
	// Leave it as it is.
	Leave Step = "leave"
	// Take writes a new record, and then submits.
	Take Step = "take"
	// Submit repeats a submission that may or may not have been made.
	Submit Step = "submit"
	// GiveUp closes it, since a submission could run it for the second time.
	GiveUp Step = "give up"
	// FindRun finds out what became of the run that it had.
	FindRun Step = "find run"
)

// Next decides for an object of which the API has no run.
func Next(object *unstructured.Unstructured, now time.Time) Step {
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	switch r := Of(object); {
	case r.Object == "" && phase != "":
		return Leave // Argo has run it, or it is a restored copy of one that has run.
	case r.Object == "":
		return Take
	case r.Closed:
		return Leave
	case r.Run != "":
		return FindRun
	case r.Refused == SpecDigest(object):
		return Leave
	case r.Refused != "":
		return Take
	case now.Sub(r.TakenAt) < keyLifetime:
		return Submit
	}
	return GiveUp
}
