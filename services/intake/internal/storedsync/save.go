package storedsync

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
)

// syncStored makes a stored copy, which has just been read, agree with its object as that is now.
func (r *Reconciler) syncStored(ctx context.Context, key crd.Key, stored *objectclient.Stored) (pair, error) {
	object, err := r.Cluster.Live(ctx, key)
	switch {
	case err != nil:
		return pair{}, err
	case object != nil && r.Cluster.Scope.Takes(key, object.GetLabels()):
		return r.store(ctx, pair{object: object, stored: stored})
	case stored.MadeFrom() == "":
		return pair{stored: stored}, nil
	case object == nil:
		if deleted, err := r.Cluster.WasDeleted(ctx, key, stored.MadeFrom(), stored.Metadata.Annotations); !deleted {
			return pair{stored: stored}, err
		}
		r.recheck(key)
		return pair{}, r.Stored.Delete(ctx, key)
	}
	return pair{stored: stored}, r.release(ctx, key, stored)
}

// recheck must go with every write of a stored copy: that has no precondition, and so may undo another replica's later write.
func (r *Reconciler) recheck(key crd.Key) { r.Queue.AddLater(key) }

func (r *Reconciler) store(ctx context.Context, p pair) (_ pair, err error) {
	key := crd.KeyOf(p.object)
	switch {
	case p.inSync():
		return p, nil
	case p.stored != nil && p.stored.MadeFrom() == "" && p.stored.Metadata.Annotations[spec.AnnotationImported] == "":
		p.refusal = fmt.Sprintf("Landfall has another %s of this name, which came neither from an object nor from an import. Delete that, or choose another name", key.Kind)
		return p, nil
	}
	namespaceUID, err := r.Cluster.NamespaceUID(ctx, key)
	if err != nil {
		return p, err
	}
	manifest := p.manifest()
	manifest.SetNamespaceUID(namespaceUID)
	problems, err := r.Stored.Save(ctx, manifest, p.stored)
	if problems.Refuse() {
		p.refusal = mirror.Explain(problems)
		return p, r.suspendIfAsked(ctx, p)
	} else if err != nil {
		return p, err
	}
	if r.recheck(key); key.Kind != spec.KindCronWorkflow {
		r.Cluster.QueueRefused(key.Namespace)
	}
	p.stored, err = r.Stored.Get(ctx, key)
	return p, err
}

// StoreTemplatesOf brings up to date all templates that an object leads to, so that it sees what was
// applied before it, whichever watch is ahead. It reports whether they are all stored.
func (r *Reconciler) StoreTemplatesOf(ctx context.Context, object *unstructured.Unstructured) (complete bool, _ error) {
	namespace, seen := object.GetNamespace(), map[crd.Key]bool{}
	complete = true
	for keys := crd.References(object, namespace); len(keys) > 0; keys = keys[1:] {
		key := keys[0]
		if seen[key] || !r.Cluster.Scope.Watches(key) {
			continue
		}
		seen[key] = true
		stored, err := r.Stored.Get(ctx, key)
		if err != nil {
			return false, err
		}
		p, err := r.syncStored(ctx, key, stored)
		if err != nil {
			return false, err
		}
		if complete = complete && p.stored != nil; p.object != nil {
			keys = append(keys, crd.References(p.object, namespace)...)
		}
	}
	return complete, nil
}

// markOrigin adds the namespace's UID to a copy that was stored without it, and keeps any edits made through the API.
func (r *Reconciler) markOrigin(ctx context.Context, p pair) error {
	key, stored := crd.KeyOf(p.object), p.stored
	if stored.MadeFrom() != string(p.object.GetUID()) || stored.Metadata.Annotations[spec.AnnotationObjectNamespaceUID] != "" {
		return nil
	}
	here, err := r.Cluster.NamespaceUID(ctx, key)
	if here == "" {
		return err
	}
	r.recheck(key)
	stored.SetNamespaceUID(here)
	if problems, err := r.Stored.Save(ctx, stored.Manifest, stored); !problems.Refuse() {
		return err
	}
	return nil // It stays in use as it is.
}
