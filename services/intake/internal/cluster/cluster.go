// Package cluster is the intake's view of Kubernetes. It caches the objects in scope, queues each that
// changes, reads and writes them, and tells an object that was deleted from one that was never here.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/intake/internal/mirror"
	"github.com/landfall-workflows/landfall/services/intake/internal/queue"
	"github.com/landfall-workflows/landfall/services/intake/internal/scope"
)

// Cluster holds an informer for each source in its scope.
type Cluster struct {
	Scope scope.Scope

	client    crd.Cluster
	queue     *queue.Queue
	informers map[scope.Source]cache.SharedIndexInformer
	// deletions has the UIDs of objects that a watch saw go, and absences of those logged as missing.
	deletions, absences *utilcache.Expiring
}

// New returns a view that is empty until Run. It queues every object again after each resync period.
func New(client crd.Cluster, watched scope.Scope, changes *queue.Queue, resync time.Duration) (c *Cluster, err error) {
	c = &Cluster{watched, client, changes, map[scope.Source]cache.SharedIndexInformer{}, utilcache.NewExpiring(), utilcache.NewExpiring()}
	for source, selector := range watched.Sources() {
		if c.informers[source], err = c.newInformer(source, selector, resync); err != nil {
			return nil, fmt.Errorf("watch %ss: %w", source.Kind, err)
		}
	}
	return c, nil
}

// Run keeps the cache current until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	slog.Info("taking objects from Kubernetes", "namespaces", c.Scope.Namespaces, "withoutArgo", c.Scope.WithoutArgo, "instanceID", c.Scope.InstanceID)
	var running sync.WaitGroup
	for _, informer := range c.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
}

func (c *Cluster) newInformer(source scope.Source, selector string, resync time.Duration) (cache.SharedIndexInformer, error) {
	objects := c.client.Objects(source.Kind, source.Namespace)
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			return objects.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return objects.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, resync, nil)
	enqueue := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			c.queue.Add(crd.Key{Kind: source.Kind, Namespace: name.Namespace, Name: name.Name})
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: enqueue,
		DeleteFunc: func(object any) {
			c.recordDeletion(object)
			enqueue(object)
		},
		UpdateFunc: func(old, now any) { c.onUpdate(old.(*unstructured.Unstructured), now.(*unstructured.Unstructured)) },
	})
	onError := func(ctx context.Context, _ *cache.Reflector, err error) { logWatchError(ctx, source, err) }
	return informer, errors.Join(err, informer.SetTransform(withoutManagedFields), informer.SetWatchErrorHandlerWithContext(onError))
}

// onUpdate delays what may be the result of our own status write, so that no write leads straight to another.
func (c *Cluster) onUpdate(old, now *unstructured.Unstructured) {
	if old.GetUID() != now.GetUID() || now.GetDeletionTimestamp() != nil {
		c.recordDeletion(old)
	}
	if old.GetUID() == now.GetUID() && now.GetDeletionTimestamp() == nil && reflect.DeepEqual(old.Object["spec"], now.Object["spec"]) {
		c.queue.AddLater(crd.KeyOf(now))
	} else {
		c.queue.Add(crd.KeyOf(now))
	}
}

// withoutManagedFields saves memory. An update that lacks them leaves them as they are.
func withoutManagedFields(item any) (any, error) {
	if object, ok := item.(*unstructured.Unstructured); ok {
		object.SetManagedFields(nil)
	}
	return item, nil
}

func logWatchError(ctx context.Context, source scope.Source, err error) {
	switch {
	case ctx.Err() != nil, errors.Is(err, io.EOF), apierrors.IsResourceExpired(err), apierrors.IsGone(err):
	case apierrors.IsNotFound(err):
		slog.WarnContext(ctx, "the cluster has no definition of a kind: install those in deploy/crds", "kind", source.Kind)
	default:
		slog.WarnContext(ctx, "cannot watch objects", "kind", source.Kind, "namespace", source.Namespace, "error", err)
	}
}

// Cached gives a copy of an object, which may be out of date, or nil if none is known that is ours.
func (c *Cluster) Cached(key crd.Key) *unstructured.Unstructured {
	informer := c.informers[scope.Source{Kind: key.Kind, Namespace: key.Namespace}]
	if informer == nil {
		informer = c.informers[scope.Source{Kind: key.Kind}]
	}
	item, _, _ := informer.GetStore().GetByKey(cache.NewObjectName(key.Namespace, key.Name).String()) // This store has no errors.
	object, ok := item.(*unstructured.Unstructured)
	if !ok || object.GetDeletionTimestamp() != nil || !c.Scope.Takes(key, object.GetLabels()) {
		return nil
	}
	return object.DeepCopy()
}

// Live reads an object from the API server, even one that is not ours. It gives nil if it has been deleted.
func (c *Cluster) Live(ctx context.Context, key crd.Key) (*unstructured.Unstructured, error) {
	object, err := c.client.Get(ctx, key)
	if object == nil || object.GetDeletionTimestamp() != nil {
		return nil, err
	}
	return object, nil
}

// Update fails if the object has changed since it was read. Otherwise the object takes its new version.
// There is no status subresource to write to, in Argo's definitions or in ours.
func (c *Cluster) Update(ctx context.Context, object *unstructured.Unstructured) error {
	written, err := c.client.Objects(object.GetKind(), object.GetNamespace()).Update(ctx, object, metav1.UpdateOptions{FieldManager: identity.Intake})
	if err == nil {
		written.SetManagedFields(nil)
		*object = *written
	}
	return err
}

// Delete deletes an object, but not another that has taken its name.
func (c *Cluster) Delete(ctx context.Context, object *unstructured.Unstructured) error {
	return c.client.Objects(object.GetKind(), object.GetNamespace()).Delete(ctx, object.GetName(), *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
}

// QueueRefused queues what may have been refused because a template was missing in a namespace, or in the cluster.
func (c *Cluster) QueueRefused(namespace string) {
	for source, informer := range c.informers {
		if source.Kind == spec.KindWorkflow {
			continue
		}
		for _, item := range informer.GetStore().List() {
			if object := item.(*unstructured.Unstructured); (namespace == "" || object.GetNamespace() == namespace) && mirror.Refusal(object) != "" {
				c.queue.AddLater(crd.KeyOf(object))
			}
		}
	}
}
