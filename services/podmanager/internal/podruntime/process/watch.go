package process

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// lookInterval is how often live pods are looked at. No step waits for it: executors report to the
// collector themselves, and the exit of a supervisor that this process started is noticed at once.
const lookInterval = 200 * time.Millisecond

// watchList passes Watch the pods that it should follow.
type watchList struct {
	woken chan struct{}
	mu    sync.Mutex
	added []podruntime.Ref
}

func newWatchList() watchList {
	return watchList{woken: make(chan struct{}, 1)}
}

func (w *watchList) add(ref podruntime.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.added = append(w.added, ref)
	w.wake()
}

func (w *watchList) take() []podruntime.Ref {
	w.mu.Lock()
	defer w.mu.Unlock()
	added := w.added
	w.added = nil
	return added
}

func (w *watchList) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// Watch follows each pod until it has ended. Only one call may run at a time.
func (r *Runtime) Watch(ctx context.Context, changed func(podruntime.Pod), begun func()) error {
	pods, err := r.List(ctx, false)
	if err != nil {
		return err
	}
	last := make(map[podruntime.Ref]*collectorv1.PodState)
	for _, pod := range pods {
		last[pod.Ref] = nil
	}
	begun()
	for {
		for _, ref := range r.watched.take() {
			last[ref] = nil
		}
		r.reportChanges(ctx, last, changed)
		select {
		case <-r.watched.woken:
		case <-time.After(lookInterval):
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *Runtime) reportChanges(ctx context.Context, last map[podruntime.Ref]*collectorv1.PodState, changed func(podruntime.Pod)) {
	for ref, before := range last {
		pod, err := r.Get(ctx, ref)
		if errors.Is(err, podruntime.ErrGone) {
			pod = gone(ref)
		} else if err != nil {
			continue // The pod-manager meets the same error through List.
		}
		last[ref] = pod.State
		if pod.State.GetStage() == collectorv1.PodStage_POD_STAGE_DEAD {
			delete(last, ref)
		}
		if !proto.Equal(before, pod.State) {
			changed(pod)
		}
	}
}

func gone(ref podruntime.Ref) podruntime.Pod {
	return podruntime.Pod{Ref: ref, State: &collectorv1.PodState{
		Name: ref.Name, Stage: collectorv1.PodStage_POD_STAGE_DEAD, Cause: landfallv1.Cause_CAUSE_POD_DELETED, Message: deletedMessage,
	}}
}
