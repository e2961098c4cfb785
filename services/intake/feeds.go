package intake

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/services/intake/internal/scope"
)

// newFeed keeps a copy of a source's objects, and queues each that changes.
func (s *Service) newFeed(source scope.Source, selector string) (cache.SharedIndexInformer, error) {
	objects := s.cluster.Objects(source.Kind, source.Namespace)
	feed := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			return objects.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return objects.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, reviewInterval, nil)
	noticed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			s.queue.Add(crd.Key{Kind: source.Kind, Namespace: name.Namespace, Name: name.Name})
		}
	}
	_, err := feed.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: noticed,
		DeleteFunc: func(object any) {
			s.noteDeletion(object)
			noticed(object)
		},
		UpdateFunc: func(old, now any) { s.changed(old.(*unstructured.Unstructured), now.(*unstructured.Unstructured)) },
	})
	complain := func(ctx context.Context, _ *cache.Reflector, err error) { reportFeed(ctx, source, err) }
	return feed, errors.Join(err, feed.SetTransform(withoutManagedFields), feed.SetWatchErrorHandlerWithContext(complain))
}

// changed puts off what may be the echo of a status write, so that no write leads straight to another.
func (s *Service) changed(old, now *unstructured.Unstructured) {
	if old.GetUID() != now.GetUID() || now.GetDeletionTimestamp() != nil {
		s.noteDeletion(old)
	}
	if old.GetUID() == now.GetUID() && now.GetDeletionTimestamp() == nil && reflect.DeepEqual(old.Object["spec"], now.Object["spec"]) {
		s.queue.AddAfter(crd.KeyOf(now), s.interval)
	} else {
		s.queue.Add(crd.KeyOf(now))
	}
}

// withoutManagedFields saves memory. An update that lacks them leaves them as they are.
func withoutManagedFields(item any) (any, error) {
	if object, ok := item.(*unstructured.Unstructured); ok {
		object.SetManagedFields(nil)
	}
	return item, nil
}

func reportFeed(ctx context.Context, source scope.Source, err error) {
	switch {
	case ctx.Err() != nil, errors.Is(err, io.EOF), apierrors.IsResourceExpired(err), apierrors.IsGone(err):
	case apierrors.IsNotFound(err):
		slog.WarnContext(ctx, "the cluster has no definition of a kind: install those in deploy/crds", "kind", source.Kind)
	default:
		slog.WarnContext(ctx, "cannot watch objects", "kind", source.Kind, "namespace", source.Namespace, "error", err)
	}
}

// cached gives a copy of an object, which may be out of date, or nil if none is known that is ours.
func (s *Service) cached(key crd.Key) *unstructured.Unstructured {
	feed := s.feeds[scope.Source{Kind: key.Kind, Namespace: key.Namespace}]
	if feed == nil {
		feed = s.feeds[scope.Source{Kind: key.Kind}]
	}
	item, _, _ := feed.GetStore().GetByKey(cache.NewObjectName(key.Namespace, key.Name).String()) // This store has no errors.
	object, ok := item.(*unstructured.Unstructured)
	if !ok || object.GetDeletionTimestamp() != nil || !s.scope.Takes(key, object.GetLabels()) {
		return nil
	}
	return object.DeepCopy()
}

// live gives an object as it is now, whoever's it is, or nil if it has been deleted.
func (s *Service) live(ctx context.Context, key crd.Key) (*unstructured.Unstructured, error) {
	object, err := s.cluster.Get(ctx, key)
	if object == nil || object.GetDeletionTimestamp() != nil {
		return nil, err
	}
	return object, nil
}

// write fails if the object has changed since it was read. Otherwise the object takes its new version.
// There is no status subresource to write to, in Argo's definitions or in ours.
func (s *Service) write(ctx context.Context, object *unstructured.Unstructured) error {
	written, err := s.cluster.Objects(object.GetKind(), object.GetNamespace()).Update(ctx, object, metav1.UpdateOptions{FieldManager: identity.Intake})
	if err == nil {
		written.SetManagedFields(nil)
		*object = *written
	}
	return err
}
