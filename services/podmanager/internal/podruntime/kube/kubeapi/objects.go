package kubeapi

import (
	"context"
	"io"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Object is a pointer to an object of some kind.
type Object[T any] interface {
	*T
	runtime.Object
	metav1.Object
}

// Objects are those of one kind.
type Objects[T any, P Object[T]] struct {
	group
	resource, namespace string
}

// Get asks the API server, not a cache.
func (o Objects[T, P]) Get(ctx context.Context, name string) (P, error) {
	return fetch[T, P](ctx, o.about(o.client.Get()).Name(name))
}

// Create returns the object as stored.
func (o Objects[T, P]) Create(ctx context.Context, object P) (P, error) {
	return fetch[T, P](ctx, o.about(o.client.Post()).Body(object))
}

// Update fails if the object has changed since it was read.
func (o Objects[T, P]) Update(ctx context.Context, object P) error {
	return o.about(o.client.Put()).Name(object.GetName()).Body(object).Do(ctx).Error()
}

// Merge applies a JSON merge patch.
func (o Objects[T, P]) Merge(ctx context.Context, name string, patch []byte) error {
	return o.about(o.client.Patch(types.MergePatchType)).Name(name).Body(patch).Do(ctx).Error()
}

// Delete returns once the deletion has begun.
func (o Objects[T, P]) Delete(ctx context.Context, name string, options *metav1.DeleteOptions) error {
	return o.about(o.client.Delete()).Name(name).Body(options).Do(ctx).Error()
}

func (o Objects[T, P]) about(request *rest.Request) *rest.Request {
	return request.NamespaceIfScoped(o.namespace, o.namespace != "").Resource(o.resource)
}

func fetch[T any, P Object[T]](ctx context.Context, request *rest.Request) (P, error) {
	object := P(new(T))
	return object, request.Do(ctx).Into(object)
}

// Pods can also be listed.
type Pods struct {
	Objects[corev1.Pod, *corev1.Pod]
}

// List returns one page.
func (p Pods) List(ctx context.Context, options metav1.ListOptions) (*corev1.PodList, error) {
	list := new(corev1.PodList)
	return list, p.about(p.client.Get()).VersionedParams(&options, p.parameters).Do(ctx).Into(list)
}

// Log returns what a container has printed.
func (p Pods) Log(ctx context.Context, name string, options *corev1.PodLogOptions) (io.ReadCloser, error) {
	return p.about(p.client.Get()).Name(name).SubResource("log").VersionedParams(options, p.parameters).Stream(ctx)
}

// DryRun returns the pod as admission would store it, and stores nothing.
func (p Pods) DryRun(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	return fetch[corev1.Pod](ctx, p.about(p.client.Post()).Param("dryRun", metav1.DryRunAll).Body(pod))
}
