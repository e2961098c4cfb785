package intake

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/argo/objectclient"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
)

// settle makes a stored copy, which has just been read, agree with its object as that is now.
func (s *Service) settle(ctx context.Context, key crd.Key, stored *objectclient.Stored) (pair, error) {
	object, err := s.live(ctx, key)
	switch {
	case err != nil:
		return pair{}, err
	case object != nil && s.scope.Takes(key, object.GetLabels()):
		return s.store(ctx, pair{object: object, stored: stored})
	case stored.MadeFrom() == "":
		return pair{stored: stored}, nil
	case object == nil:
		if deleted, err := s.wasDeleted(ctx, key, stored.MadeFrom(), stored.Metadata.Annotations); !deleted {
			return pair{stored: stored}, err
		}
		s.recheck(key)
		return pair{}, s.objectClient.Delete(ctx, key)
	}
	return pair{stored: stored}, s.release(ctx, key, stored)
}

// recheck precedes a change of a stored copy, which has no preconditions and may undo another replica's later one.
func (s *Service) recheck(key crd.Key) { s.queue.AddAfter(key, s.interval) }

func (s *Service) store(ctx context.Context, p pair) (_ pair, err error) {
	key := crd.KeyOf(p.object)
	switch {
	case p.agrees():
		return p, nil
	case p.stored != nil && p.stored.MadeFrom() == "" && p.stored.Metadata.Annotations[crd.AnnotationImported] == "":
		p.refusal = fmt.Sprintf("Landfall has another %s of this name, which came neither from an object nor from an import. Delete that, or choose another name", key.Kind)
		return p, nil
	}
	namespaceUID, err := s.namespaceUID(ctx, key)
	if err != nil {
		return p, err
	}
	manifest := p.manifest()
	manifest.SetNamespaceUID(namespaceUID)
	problems, err := s.objectClient.Save(ctx, manifest, p.stored)
	if problems.Refuse() {
		p.refusal = mirror.Explain(problems)
		return p, s.obeySuspend(ctx, p)
	} else if err != nil {
		return p, err
	}
	if s.recheck(key); key.Kind != spec.KindCronWorkflow {
		s.retryRefused(key.Namespace)
	}
	p.stored, err = s.objectClient.Get(ctx, key)
	return p, err
}

// retryRefused queues what may have been refused for want of a template in a namespace, or in the cluster.
func (s *Service) retryRefused(namespace string) {
	for source, feed := range s.feeds {
		if source.Kind == spec.KindWorkflow {
			continue
		}
		for _, item := range feed.GetStore().List() {
			if object := item.(*unstructured.Unstructured); (namespace == "" || object.GetNamespace() == namespace) && mirror.Refusal(object) != "" {
				s.queue.AddAfter(crd.KeyOf(object), s.interval)
			}
		}
	}
}

// storeTemplatesOf brings up to date all templates that an object leads to, so that it sees what was
// applied before it, whichever watch is ahead. It reports whether they are all stored.
func (s *Service) storeTemplatesOf(ctx context.Context, object *unstructured.Unstructured) (complete bool, _ error) {
	namespace, seen := object.GetNamespace(), map[crd.Key]bool{}
	complete = true
	for keys := crd.References(object, namespace); len(keys) > 0; keys = keys[1:] {
		key := keys[0]
		if seen[key] || !s.scope.Watches(key) {
			continue
		}
		seen[key] = true
		stored, err := s.objectClient.Get(ctx, key)
		if err != nil {
			return false, err
		}
		p, err := s.settle(ctx, key, stored)
		if err != nil {
			return false, err
		}
		if complete = complete && p.stored != nil; p.object != nil {
			keys = append(keys, crd.References(p.object, namespace)...)
		}
	}
	return complete, nil
}
