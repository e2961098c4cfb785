package kube

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	lru "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/cache"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podstate"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/kubeapi"
)

// Events have no labels, so those of all pods are watched, less the routine ones that most are.
const eventSelector = "involvedObject.kind=Pod,reason!=Scheduled,reason!=Pulled,reason!=Created,reason!=Started,reason!=Killing"

const byPodUID = "pod"

// watcher follows the pods that have not been kept, and their events.
type watcher struct {
	pods, events cache.SharedIndexInformer
	client       *kubeapi.Client
	nodes        *lru.LRUExpireCache
	// dependencies has what the last list found out about each pod that is slow to start.
	dependencies atomic.Pointer[map[types.UID]podstate.Dependencies]
	// ordered keeps the two informers from handing over one pod's states out of order.
	ordered sync.Mutex
}

func newWatcher(client *kubeapi.Client, options Options) *watcher {
	pods := cache.NewFilteredListWatchFromClient(client.Core(), "pods", options.Namespace, func(list *metav1.ListOptions) {
		list.LabelSelector = selector(options, false)
	})
	events := cache.NewFilteredListWatchFromClient(client.Core(), "events", options.Namespace, func(list *metav1.ListOptions) {
		list.FieldSelector = eventSelector
	})
	return &watcher{
		client: client,
		nodes:  lru.NewLRUExpireCache(nodesKept),
		pods:   cache.NewSharedIndexInformer(pods, new(corev1.Pod), 0, nil),
		events: cache.NewSharedIndexInformer(events, new(corev1.Event), 0, cache.Indexers{
			byPodUID: func(event any) ([]string, error) {
				return []string{string(event.(*corev1.Event).InvolvedObject.UID)}, nil
			},
		}),
	}
}

// Watch implements podruntime.Runtime.
func (r *Runtime) Watch(ctx context.Context, changed func(podruntime.Pod), begun func()) error {
	w := r.watcher
	onPod := func(pod any) { w.refresh(ctx, cache.MetaObjectToName(pod.(*corev1.Pod)), changed) }
	onEvent := func(event any) {
		pod := event.(*corev1.Event).InvolvedObject
		w.refresh(ctx, cache.NewObjectName(pod.Namespace, pod.Name), changed)
	}
	err := errors.Join(
		handle(w.pods, onPod, func(pod any) { w.removed(pod, changed) }),
		handle(w.events, onEvent, nil),
	)
	if err != nil {
		return err
	}
	var informers sync.WaitGroup
	informers.Go(func() { w.pods.RunWithContext(ctx) })
	informers.Go(func() { w.events.RunWithContext(ctx) })
	select {
	case <-w.pods.HasSyncedChecker().Done():
		begun()
	case <-ctx.Done():
	}
	informers.Wait()
	return nil
}

func handle(informer cache.SharedIndexInformer, changed, removed func(any)) error {
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		UpdateFunc: func(_, object any) { changed(object) },
		DeleteFunc: removed,
	})
	return errors.Join(err, informer.SetTransform(func(object any) (any, error) {
		if meta, ok := object.(metav1.Object); ok {
			meta.SetManagedFields(nil) // They are half of an object's size.
		}
		return object, nil
	}))
}

func (w *watcher) refresh(ctx context.Context, name cache.ObjectName, changed func(podruntime.Pod)) {
	w.ordered.Lock()
	defer w.ordered.Unlock()
	if pod, ok, _ := w.pods.GetStore().GetByKey(name.String()); ok {
		changed(w.describe(ctx, pod.(*corev1.Pod)))
	}
}

// removed trusts only a pod that was being deleted. One that merely lost its labels leaves the
// watch in the same way, so the rest are for the comparison to look up.
func (w *watcher) removed(object any, changed func(podruntime.Pod)) {
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	if pod, ok := object.(*corev1.Pod); ok && pod.DeletionTimestamp != nil {
		w.ordered.Lock()
		defer w.ordered.Unlock()
		changed(podruntime.Pod{Ref: refOf(pod), State: podstate.OfRemoved(pod)})
	}
}

func (w *watcher) eventsOf(pod *corev1.Pod) []*corev1.Event {
	objects, _ := w.events.GetIndexer().ByIndex(byPodUID, string(pod.UID)) // It fails only for an unknown index.
	events := make([]*corev1.Event, len(objects))
	for i, object := range objects {
		events[i] = object.(*corev1.Event)
	}
	return events
}

func (w *watcher) describe(ctx context.Context, pod *corev1.Pod) podruntime.Pod {
	events := w.eventsOf(pod)
	described := podruntime.Pod{
		Ref: refOf(pod), Labels: pod.Labels, Finished: podstate.Finished(pod), MayLag: podstate.MayLag(pod),
		Token: executorVariable(pod, startup.EnvToken), WhyLeftOver: podstate.WhyLeftOver(pod, events, time.Now()),
	}
	if mismatch := podstate.FindMismatch(pod, events); mismatch != nil {
		described.State = mismatch.State(w.nodeLabels(ctx, pod.Spec.NodeName))
	} else {
		described.State = podstate.Of(pod, events, w.dependenciesOf(pod), time.Now())
	}
	return described
}
