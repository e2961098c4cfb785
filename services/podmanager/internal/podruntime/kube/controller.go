package kube

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

const (
	// controllerLifetime is less than the five seconds for which Kubernetes holds a deleted namespace.
	// So one that is made again never gets pods with the old UID, which would be collected as garbage.
	controllerLifetime = 3 * time.Second
	forbiddenLifetime  = time.Minute
	controllersKept    = 1024
)

// controllers choose the object that pods name as their controller, without which `kubectl drain`
// demands --force. Nothing else gives a pod an owner.
//
// It is their namespace. Kubernetes deletes a pod whose owner has gone, and that is the one object
// which cannot go before the pod. Nothing has to be made, counted by a quota or cleaned up.
type controllers struct {
	client  *kubeapi.Client
	known   *cache.LRUExpireCache
	reading singleflight.Group
}

func newControllers(client *kubeapi.Client) *controllers {
	return &controllers{client: client, known: cache.NewLRUExpireCache(controllersKept)}
}

// assign leaves a pod without a controller if its namespace may not be read, since it runs as well without.
func (c *controllers) assign(ctx context.Context, pod *corev1.Pod) error {
	// Volcano puts all pods of one controller in one group, with the queue and the size of the first.
	if pod.Spec.SchedulerName == "volcano" {
		return nil
	}
	owners, err, _ := c.reading.Do(pod.Namespace, func() (any, error) {
		if known, ok := c.known.Get(pod.Namespace); ok {
			return known, nil
		}
		return c.read(ctx, pod.Namespace)
	})
	if err != nil {
		return fmt.Errorf("read the pod's namespace: %w", err)
	}
	pod.OwnerReferences = append(pod.OwnerReferences, owners.([]metav1.OwnerReference)...)
	return nil
}

func (c *controllers) read(ctx context.Context, name string) (owners []metav1.OwnerReference, err error) {
	namespace, err := c.client.Namespaces().Get(ctx, name)
	switch {
	case apierrors.IsForbidden(err):
		slog.WarnContext(ctx, "a namespace may not be read, so its pods get no controller, and `kubectl drain` needs --force", "namespace", name)
		c.known.Add(name, owners, forbiddenLifetime)
	case apierrors.IsNotFound(err): // The API server will refuse the pod, and say so.
	case err != nil:
		return nil, err
	case namespace.DeletionTimestamp == nil:
		// With blockOwnerDeletion, OpenShift would demand permission to update the namespace's finalizers.
		owners = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: name, UID: namespace.UID, Controller: new(true)}}
		c.known.Add(name, owners, controllerLifetime)
	}
	return owners, nil
}
