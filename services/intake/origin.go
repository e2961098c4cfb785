package intake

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
	// deletionMemory is how long a deletion that a watch saw may wait for the API.
	deletionMemory = time.Hour
	// absenceReminder is how often an object that is missing, but not known to be deleted, is logged.
	absenceReminder = 24 * time.Hour
)

// namespaceUID tells this cluster from any other that has objects of the same names. It is empty if the intake may not read it.
func (s *Service) namespaceUID(ctx context.Context, key crd.Key) (string, error) {
	return s.cluster.NamespaceUID(ctx, cmp.Or(key.Namespace, metav1.NamespaceSystem))
}

// noteDeletion takes an object as a watch last saw it.
func (s *Service) noteDeletion(item any) {
	if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	if object, ok := item.(metav1.Object); ok {
		s.deletions.Set(string(object.GetUID()), nil, deletionMemory)
	}
}

// wasDeleted reports whether a missing object, from which something with these annotations was made,
// has ever been in this cluster. If not, the database came here without it, and nobody has deleted it.
func (s *Service) wasDeleted(ctx context.Context, key crd.Key, uid string, annotations map[string]string) (bool, error) {
	if _, seen := s.deletions.Get(uid); seen {
		return true, nil
	}
	if origin := annotations[spec.AnnotationObjectNamespaceUID]; origin != "" {
		if here, err := s.namespaceUID(ctx, key); err != nil || here == origin {
			return err == nil, err
		}
	}
	if _, logged := s.absences.Get(uid); !logged {
		s.absences.Set(uid, nil, absenceReminder)
		slog.InfoContext(ctx, "what was made from an object is kept, since the object is missing but not known to be deleted", "object", key.String())
	}
	return false, nil
}

// markOrigin adds the namespace's UID to a stored copy that was stored without it, and keeps any edits made through the API.
func (s *Service) markOrigin(ctx context.Context, p pair) error {
	key, stored := crd.KeyOf(p.object), p.stored
	if stored.MadeFrom() != string(p.object.GetUID()) || stored.Metadata.Annotations[spec.AnnotationObjectNamespaceUID] != "" {
		return nil
	}
	here, err := s.namespaceUID(ctx, key)
	if here == "" {
		return err
	}
	s.recheck(key)
	stored.SetNamespaceUID(here)
	if problems, err := s.objectClient.Save(ctx, stored.Manifest, stored); !problems.Refuse() {
		return err
	}
	return nil // It stays in use as it is.
}
