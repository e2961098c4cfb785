package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

const (
	// deletionTTL is how long a deletion that a watch saw may wait for the API.
	deletionTTL = time.Hour
	// absenceLogInterval is how often an object that is missing, but not known to be deleted, is logged.
	absenceLogInterval = 24 * time.Hour
)

// NamespaceUID tells this cluster from any other that has objects of the same names. It is empty if the intake may not read it.
func (c *Cluster) NamespaceUID(ctx context.Context, key crd.Key) (string, error) {
	return c.client.NamespaceUID(ctx, cmp.Or(key.Namespace, metav1.NamespaceSystem))
}

// recordDeletion takes an object as a watch last saw it.
func (c *Cluster) recordDeletion(item any) {
	if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	if object, ok := item.(metav1.Object); ok {
		c.deletions.Set(string(object.GetUID()), nil, deletionTTL)
	}
}

// WasDeleted reports whether a missing object, from which something with these annotations was made,
// has ever been in this cluster. If not, the database came here without it, and nobody has deleted it.
func (c *Cluster) WasDeleted(ctx context.Context, key crd.Key, uid string, annotations map[string]string) (bool, error) {
	if _, seen := c.deletions.Get(uid); seen {
		return true, nil
	}
	if origin := annotations[spec.AnnotationObjectNamespaceUID]; origin != "" {
		if here, err := c.NamespaceUID(ctx, key); err != nil || here == origin {
			return err == nil, err
		}
	}
	if _, logged := c.absences.Get(uid); !logged {
		c.absences.Set(uid, nil, absenceLogInterval)
		slog.InfoContext(ctx, "what was made from an object is kept, since the object is missing but not known to be deleted", "object", key.String())
	}
	return false, nil
}
