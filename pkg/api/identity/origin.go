package identity

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Intake is the user that the intake calls as.
const Intake = "landfall-intake"

// KeepOrigin lets only the intake say which object of a cluster something was made from. For anyone
// else, a manifest gets the marks of the one that it replaces, if any. Otherwise an exported copy would be
// deleted for want of its object, and an edit would cut the original loose.
func KeepOrigin(ctx context.Context, manifest *metav1.ObjectMeta, replaced metav1.ObjectMeta) {
	if from(ctx).GetSubject() == Intake {
		return
	}
	carry(&manifest.Labels, replaced.Labels, spec.LabelObjectUID)
	carry(&manifest.Annotations, replaced.Annotations, spec.AnnotationObject)
	carry(&manifest.Annotations, replaced.Annotations, spec.AnnotationObjectDigest)
	carry(&manifest.Annotations, replaced.Annotations, spec.AnnotationObjectNamespaceUID)
}

func carry(to *map[string]string, from map[string]string, key string) {
	value, ok := from[key]
	switch {
	case !ok:
		delete(*to, key)
	case *to == nil:
		*to = map[string]string{key: value}
	default:
		(*to)[key] = value
	}
}
