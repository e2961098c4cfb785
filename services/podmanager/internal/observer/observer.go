// Package observer follows the runtime's pods, records each in its launch, and sends their states to the collector.
//
// The runtime's watch is the fast path, and a periodic comparison of launches with pods finds what that
// missed. The first pod to be recorded is the attempt's only one. A second is an orphan, as is any pod of a
// deleted run. A pod that the database does not know is left alone, since the database may have been restored.
package observer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/landfall-workflows/landfall/pkg/platform/metrics"
	"github.com/landfall-workflows/landfall/pkg/spec"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/keyed"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

const meter = metrics.Meter("pod-manager")

// Options are an Observer's parts.
type Options struct {
	Store     *store.Store
	Collector collectorv1.CollectorServiceClient
	Runtime   podruntime.Runtime
	// CompareEvery is how often launches are compared with pods.
	CompareEvery time.Duration
	// Retry spaces out the tries to send a state.
	Retry keyed.Backoff
	// Wake is called for a launch whose pod has given it work. Like DeleteOrphan, it must not block.
	Wake         func(attemptID string)
	DeleteOrphan func(podruntime.Ref)
}

// Observer is safe for concurrent use.
type Observer struct {
	Options

	handlers     *keyed.Runner[podruntime.Ref]
	observations observations
	sent         sentStates
	leftovers    leftoverPods
	unknownPods  *cache.Expiring
	compareNow   chan struct{}
}

// New returns an observer, which follows pods while Run runs.
func New(options Options) *Observer {
	o := &Observer{Options: options, unknownPods: cache.NewExpiring(), compareNow: make(chan struct{}, 1)}
	o.observations.pods, o.sent.states = map[podruntime.Ref]*observation{}, map[string]sentState{}
	o.handlers = keyed.New(o.handle)
	return o
}

// Run works until ctx ends. It fails only if the runtime cannot be watched.
func (o *Observer) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	defer loops.Wait()
	defer cancel()
	for _, loop := range []func(context.Context){o.handlers.Run, o.compareLoop, o.leftovers.publish} {
		loops.Go(func() { loop(ctx) })
	}
	if err := o.Runtime.Watch(ctx, func(pod podruntime.Pod) { o.observe(pod, time.Now()) }, o.compareSoon); ctx.Err() == nil {
		return err
	}
	return nil
}

// observe notes a pod's state, which is no older than asOf. It does not block.
func (o *Observer) observe(pod podruntime.Pod, asOf time.Time) {
	if o.observations.add(pod, asOf) {
		o.leftovers.note(pod)
		o.handlers.Wake(pod.Ref)
	}
}

// handle acts on the latest observation of a pod.
func (o *Observer) handle(ctx context.Context, ref podruntime.Ref, round int) time.Duration {
	seen := o.observations.latest(ref)
	if seen == nil {
		return 0
	}
	if err := o.tryHandle(ctx, seen.pod); err != nil {
		warn(ctx, "cannot pass on a pod's state yet", err, slog.String("pod", ref.Name))
		return o.Retry.After(round)
	}
	seen.handled.Store(true)
	return 0
}

func (o *Observer) tryHandle(ctx context.Context, pod podruntime.Pod) error {
	defer o.sent.lock(pod.AttemptID)()
	launch, own, err := o.adopt(ctx, pod)
	switch {
	case !own:
		return err
	case launch.Shared:
		if err = o.send(ctx, launch, pod.State); err == nil && pod.State.GetStage() == collectorv1.PodStage_POD_STAGE_DEAD {
			o.Wake(pod.AttemptID)
		}
		return err
	case !launch.Released():
		return o.send(ctx, launch, pod.State)
	case launch.Pending && pod.Finished && pod.Labels[spec.LabelCompleted] != "true":
		o.Wake(pod.AttemptID)
	}
	return nil
}

// SendNoPod tells the collector why an attempt has no pod, unless it has one by now.
func (o *Observer) SendNoPod(ctx context.Context, attemptID string, stage collectorv1.PodStage, cause landfallv1.Cause, why error) error {
	defer o.sent.lock(attemptID)()
	launch, err := o.Store.Launch(ctx, attemptID)
	switch {
	case errors.Is(err, store.ErrNoLaunch):
		return nil
	case err != nil || launch.UID != "" || launch.Released() && !launch.Shared:
		return err
	}
	return o.send(ctx, launch, &collectorv1.PodState{
		Stage: stage, Cause: cause, Message: strings.ToValidUTF8(why.Error(), "\uFFFD"), NoRoom: errors.As(why, new(podruntime.NoRoomError)),
	})
}

func (o *Observer) send(ctx context.Context, launch store.Launch, state *collectorv1.PodState) error {
	attemptID := launch.AttemptID
	if o.sent.has(attemptID, state) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	// A call that fails may have arrived, so until one is acknowledged nothing is known to be sent.
	o.sent.forget(attemptID)
	request := &collectorv1.ObservePodRequest{AttemptId: attemptID, Pod: state, Shared: launch.Shared, Outputs: o.lastOutputs(ctx, launch, state)}
	if _, err := o.Collector.ObservePod(ctx, request); err != nil {
		return fmt.Errorf("tell the collector: %w", err)
	}
	o.sent.remember(attemptID, state)
	return nil
}

// warn is silent about failures that come of shutting down.
func warn(ctx context.Context, message string, err error, subject ...slog.Attr) {
	if ctx.Err() == nil {
		slog.LogAttrs(ctx, slog.LevelWarn, message, append(subject, slog.Any("error", err))...)
	}
}
