package mirror

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// unscheduled is the status of a template, or of a cron workflow that was never stored.
type unscheduled struct {
	Revision   int64                `json:"revision,omitempty"`
	Conditions []argojson.Condition `json:"conditions,omitempty"`
}

// Refusal is why an object says that it was not stored, or empty.
func Refusal(object *unstructured.Unstructured) string {
	return object.GetAnnotations()[crd.AnnotationRefusal]
}

// Warn shows a stored template's warnings, and reports whether the object had others.
func Warn(object *unstructured.Unstructured, warnings spec.Problems) (changed bool) {
	text := oneLine(warnings)
	if text == object.GetAnnotations()[crd.AnnotationWarnings] {
		return false
	}
	annotations := labels.Merge(object.GetAnnotations(), labels.Set{crd.AnnotationWarnings: text})
	if text == "" {
		delete(annotations, crd.AnnotationWarnings)
	}
	object.SetAnnotations(annotations)
	return true
}

// Stored shows what is stored for a template or cron workflow, which may be nil, and why its latest
// state is not. It reports whether the status has changed.
func Stored(object *unstructured.Unstructured, stored *objectclient.Stored, refusal string) (changed bool, err error) {
	// Argo's definitions give a template no status, so the reason is in an annotation too.
	annotations := labels.Merge(object.GetAnnotations(), labels.Set{crd.AnnotationRefusal: refusal})
	conditions := []argojson.Condition{trueCondition("SpecError", refusal)}
	if refusal == "" {
		conditions = nil
		delete(annotations, crd.AnnotationRefusal)
	}
	object.SetAnnotations(annotations)
	switch {
	case stored.MadeFrom() == "":
		return setStatus(object, unscheduled{Conditions: conditions})
	case stored.Cron == nil:
		return setStatus(object, unscheduled{stored.Revision, conditions})
	}
	view, err := argojson.Cron(stored.Cron)
	if err != nil {
		return false, err
	}
	view.Status.Conditions = append(view.Status.Conditions, conditions...)
	return setStatus(object, view.Status)
}
