package kube

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podstate"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

const (
	// slowAfter spares the usual pod any look at its surroundings.
	slowAfter   = 10 * time.Second
	lookTimeout = 10 * time.Second
	looksAtOnce = 8
)

// surveys holds what the last list found around each pod that is slow to start. The watch only reads it.
type surveys struct {
	mu    sync.Mutex
	found map[types.UID]podstate.Dependencies
}

func (s *surveys) of(pod *corev1.Pod) podstate.Dependencies {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.found[pod.UID]
}

func isSlow(pod *corev1.Pod) bool {
	return podstate.IsStarting(pod) && time.Since(pod.CreationTimestamp.Time) > slowAfter
}

// survey looks at the nodes and volume claims of all the slow pods. What cannot be read stays as it was.
func (r *Runtime) survey(ctx context.Context, slow []*corev1.Pod) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	look := newLook(ctx, r.client, r.watcher.eventsOf)
	results := make([]podstate.Dependencies, len(slow))
	var group errgroup.Group
	group.SetLimit(looksAtOnce)
	for i, pod := range slow {
		group.Go(func() error {
			results[i] = look.around(pod, r.watcher.surveys.of(pod))
			return nil
		})
	}
	_ = group.Wait() // None fails.
	found := make(map[types.UID]podstate.Dependencies, len(slow))
	for i, pod := range slow {
		found[pod.UID] = results[i]
	}
	r.watcher.surveys.mu.Lock()
	defer r.watcher.surveys.mu.Unlock()
	r.watcher.surveys.found = found
}

// look asks the API server at most once about each node, claim and namespace.
type look struct {
	node     func(name string) (*corev1.Node, error)
	claim    func(types.NamespacedName) (*corev1.PersistentVolumeClaim, error)
	users    func(namespace string) (map[string][]*corev1.Pod, error)
	eventsOf func(*corev1.Pod) []*corev1.Event
}

func newLook(ctx context.Context, client *kubeapi.Client, eventsOf func(*corev1.Pod) []*corev1.Event) look {
	return look{
		eventsOf: eventsOf,
		node:     onceEach(func(name string) (*corev1.Node, error) { return client.Nodes().Get(ctx, name) }),
		claim: onceEach(func(name types.NamespacedName) (*corev1.PersistentVolumeClaim, error) {
			return client.PersistentVolumeClaims(name.Namespace).Get(ctx, name.Name)
		}),
		users: onceEach(func(namespace string) (map[string][]*corev1.Pod, error) {
			// Version 0 is served from the API server's cache.
			pods, err := client.Pods(namespace).List(ctx, metav1.ListOptions{ResourceVersion: "0", FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"})
			return podstate.ByClaim(pods.Items, time.Now()), err
		}),
	}
}

func (l look) around(pod *corev1.Pod, known podstate.Dependencies) podstate.Dependencies {
	if node, err := l.node(pod.Spec.NodeName); err == nil || apierrors.IsNotFound(err) {
		known.NodeDown = err != nil || !isReady(node)
	}
	if holder, err := l.holder(pod); err == nil {
		known.Holder, known.ClaimsKnown = holder, true
	}
	return known
}

func (l look) holder(pod *corev1.Pod) (found podstate.Holder, err error) {
	for _, name := range podstate.AwaitedClaims(pod) {
		claim, err := l.claim(types.NamespacedName{Namespace: pod.Namespace, Name: name})
		if isUnavailable(err) {
			continue
		} else if err != nil {
			return found, err
		}
		users, err := l.users(pod.Namespace)
		if err != nil {
			return found, err
		}
		holder := podstate.FindHolder(pod, claim, users[name], l.eventsOf)
		if holder.Pod != "" {
			return holder, nil
		}
		found.Mounting = found.Mounting || holder.Mounting
	}
	return found, nil
}

func isReady(node *corev1.Node) bool {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}

func onceEach[K comparable, V any](get func(K) (V, error)) func(K) (V, error) {
	var calls sync.Map
	return func(key K) (V, error) {
		call, _ := calls.LoadOrStore(key, sync.OnceValues(func() (V, error) { return get(key) }))
		return call.(func() (V, error))()
	}
}
