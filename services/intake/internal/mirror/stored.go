package mirror

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/argocrd"
	"github.com/landfall-workflows/landfall/pkg/argoview"
	"github.com/landfall-workflows/landfall/pkg/catalog"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// unscheduled is the status of a template, or of a cron workflow that was never stored.
type unscheduled struct {
	Revision   int64                `json:"revision,omitempty"`
	Conditions []argoview.Condition `json:"conditions,omitempty"`
}

// Refusal is why an object says that it was not stored, or empty.
func Refusal(object *unstructured.Unstructured) string {
	return object.GetAnnotations()[argocrd.AnnotationRefusal]
}

// Warnings is what an object says that its stored template has warnings of, or empty.
func Warnings(object *unstructured.Unstructured) string {
	return object.GetAnnotations()[argocrd.AnnotationWarnings]
}

// Warn shows a stored template's warnings, and reports whether the object had others.
func Warn(object *unstructured.Unstructured, warnings spec.Problems) (changed bool) {
	text := oneLine(warnings)
	if text == Warnings(object) {
		return false
	}
	annotations := labels.Merge(object.GetAnnotations(), labels.Set{argocrd.AnnotationWarnings: text})
	if text == "" {
		delete(annotations, argocrd.AnnotationWarnings)
	}
	object.SetAnnotations(annotations)
	return true
}

// Stored shows what is stored for a template or cron workflow, which may be nil, and why its latest
// state is not. It reports whether the status has changed.
func Stored(object *unstructured.Unstructured, entry *catalog.Entry, refusal string) (changed bool, err error) {
	// Argo's definitions give a template no status, so the reason is in an annotation too.
	annotations := labels.Merge(object.GetAnnotations(), labels.Set{argocrd.AnnotationRefusal: refusal})
	conditions := []argoview.Condition{holds("SpecError", refusal)}
	if refusal == "" {
		conditions = nil
		delete(annotations, argocrd.AnnotationRefusal)
	}
	object.SetAnnotations(annotations)
	switch {
	case entry.MadeFrom() == "":
		return setStatus(object, unscheduled{Conditions: conditions})
	case entry.Cron == nil:
		return setStatus(object, unscheduled{entry.Revision, conditions})
	}
	view, err := argoview.Cron(entry.Cron)
	if err != nil {
		return false, err
	}
	view.Status.Conditions = append(view.Status.Conditions, conditions...)
	return setStatus(object, view.Status)
}
