package kube

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podstate"
)

const (
	// slowAfter spares the usual pod any check of its node and volume claims.
	slowAfter    = 10 * time.Second
	checkTimeout = 10 * time.Second
	checksAtOnce = 8

	unfinishedPods = "status.phase!=Succeeded,status.phase!=Failed"
)

func isSlow(pod *corev1.Pod) bool {
	return podstate.IsStarting(pod) && time.Since(pod.CreationTimestamp.Time) > slowAfter
}

func (w *watcher) dependenciesOf(pod *corev1.Pod) (known podstate.Dependencies) {
	if all := w.dependencies.Load(); all != nil {
		known = (*all)[pod.UID]
	}
	return known
}

// checkDependencies reads the nodes and volume claims of all the slow pods, each only once. What cannot be read stays as it was.
func (w *watcher) checkDependencies(ctx context.Context, slow []*corev1.Pod) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	nodes := onceEach(func(name string) (*corev1.Node, error) { return w.client.Nodes().Get(ctx, name) })
	findHolder := w.holderFinder(ctx)
	results := make([]podstate.Dependencies, len(slow))
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), checksAtOnce, len(slow), func(i int) {
		results[i] = w.dependenciesOf(slow[i])
		if node, err := nodes(slow[i].Spec.NodeName); err == nil || apierrors.IsNotFound(err) {
			results[i].NodeDown = err != nil || !slices.ContainsFunc(node.Status.Conditions, isReady)
		}
		if holder, err := findHolder(slow[i]); err == nil {
			results[i].Holder, results[i].ClaimsKnown = holder, true
		}
	})
	found := make(map[types.UID]podstate.Dependencies, len(slow))
	for i, pod := range slow {
		found[pod.UID] = results[i]
	}
	w.dependencies.Store(&found)
}

// holderFinder returns a function that finds the pod which keeps another from its volume claims.
func (w *watcher) holderFinder(ctx context.Context) func(*corev1.Pod) (podstate.Holder, error) {
	claims := onceEach(func(name types.NamespacedName) (*corev1.PersistentVolumeClaim, error) {
		return w.client.PersistentVolumeClaims(name.Namespace).Get(ctx, name.Name)
	})
	usersIn := onceEach(func(namespace string) (map[string][]*corev1.Pod, error) {
		// Version 0 is served from the API server's cache.
		pods, err := w.client.Pods(namespace).List(ctx, metav1.ListOptions{ResourceVersion: "0", FieldSelector: unfinishedPods})
		return podstate.ByClaim(pods.Items, time.Now()), err
	})
	return func(pod *corev1.Pod) (found podstate.Holder, err error) {
		for _, name := range podstate.AwaitedClaims(pod) {
			claim, err := claims(types.NamespacedName{Namespace: pod.Namespace, Name: name})
			if isUnavailable(err) {
				continue
			} else if err != nil {
				return found, err
			}
			users, err := usersIn(pod.Namespace)
			if err != nil {
				return found, err
			}
			holder := podstate.FindHolder(pod, claim, users[name], w.eventsOf)
			if holder.Pod != "" {
				return holder, nil
			}
			found.Mounting = found.Mounting || holder.Mounting
		}
		return found, nil
	}
}

func isReady(c corev1.NodeCondition) bool {
	return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
}

func onceEach[K comparable, V any](get func(K) (V, error)) func(K) (V, error) {
	var calls sync.Map
	return func(key K) (V, error) {
		call, _ := calls.LoadOrStore(key, sync.OnceValues(func() (V, error) { return get(key) }))
		return call.(func() (V, error))()
	}
}
