package process

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// pollInterval is how often live pods are checked. No step waits for it: executors report to the
// collector themselves, and the exit of a supervisor that this process started is noticed at once.
const pollInterval = 200 * time.Millisecond

// watchList passes Watch the pods that it should follow.
type watchList struct {
	woken chan struct{}
	added sync.Map // Its keys are podruntime.Refs.
}

func (w *watchList) add(ref podruntime.Ref) {
	w.added.Store(ref, nil)
	w.wake()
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
	go r.options.Grants.KeepRenewed(ctx, r.kubeconfigHolders) // A plugin that hangs must not hold up the shutdown.
	for {
		for ref := range r.watched.added.Range {
			r.watched.added.Delete(ref)
			last[ref.(podruntime.Ref)] = nil
		}
		r.reportChanges(ctx, last, changed)
		select {
		case <-r.watched.woken:
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *Runtime) reportChanges(ctx context.Context, last map[podruntime.Ref]*collectorv1.PodState, changed func(podruntime.Pod)) {
	for ref, before := range last {
		pod, err := r.Get(ctx, ref)
		if errors.Is(err, podruntime.ErrGone) {
			pod = podruntime.Deleted(ref)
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
