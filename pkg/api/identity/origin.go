package identity

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Intake is the user that the intake calls as.
const Intake = "landfall-intake"

// KeepOrigin lets only the intake say which object of a cluster something was made from. For anyone
// else, a manifest gets the origin of the one that it replaces, if any. Otherwise an exported copy would be
// deleted because it has no object, and an edit would detach the original from its object.
func KeepOrigin(ctx context.Context, manifest *metav1.ObjectMeta, replaced metav1.ObjectMeta) {
	if userOf(ctx).GetSubject() == Intake {
		return
	}
	copyKey(&manifest.Labels, replaced.Labels, spec.LabelObjectUID)
	copyKey(&manifest.Annotations, replaced.Annotations, spec.AnnotationObject)
	copyKey(&manifest.Annotations, replaced.Annotations, spec.AnnotationObjectDigest)
	copyKey(&manifest.Annotations, replaced.Annotations, spec.AnnotationObjectNamespaceUID)
}

func copyKey(to *map[string]string, from map[string]string, key string) {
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
