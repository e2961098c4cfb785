package simulation

import (
	"context"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// AdvanceTo moves the clock, and fires the engine's timers on the way. A caller that wants to answer orders
// when they are sent goes no further than [Run.WakeAt] at a time. The clock never goes back.
func (r *Run) AdvanceTo(ctx context.Context, until time.Time) error {
	for !r.wakeAt.IsZero() && !r.wakeAt.After(until) {
		r.now = r.wakeAt
		if err := r.apply(ctx); err != nil {
			return err
		}
	}
	if until.After(r.now) {
		r.now = until
	}
	return nil
}

// Update tells the run of its attempts, as the collector would.
func (r *Run) Update(ctx context.Context, snapshots ...*orchestratorv1.AttemptSnapshot) error {
	var events []engine.Event
	for _, snapshot := range snapshots {
		events = append(events, engine.InboxEvent{InboxEvent: &orchestratorv1.InboxEvent{Kind: &orchestratorv1.InboxEvent_Snapshot{Snapshot: snapshot}}})
	}
	return r.apply(ctx, events...)
}

// End says that a launch's command has started and ended now.
func (r *Run) End(ctx context.Context, launch *podmanagerv1.Launch, ending *orchestratorv1.Ending) error {
	return r.Update(ctx, &orchestratorv1.AttemptSnapshot{
		AttemptId: launch.AttemptId, Version: math.MaxInt64, ClaimedAt: timestamppb.New(r.now), State: &orchestratorv1.AttemptSnapshot_Ending{Ending: ending},
	})
}

// SetNode does to a suspend step that waits what `landfall node set` does. If it is refused, nothing has changed.
func (r *Run) SetNode(ctx context.Context, id string, phase landfallv1.Phase, message string, outputs []*landfallv1.Parameter) error {
	selector, err := nodeselector.Parse("id=" + fields.EscapeValue(id))
	if err != nil {
		return err
	}
	return r.do(ctx, func() (engine.Changes, error) {
		return r.engine.SetNodes(r.now, engine.NodeUpdate{Selector: selector, Phase: phase, Message: message, Outputs: outputs})
	})
}

// Resume does what `landfall resume` does.
func (r *Run) Resume(ctx context.Context) error {
	return r.do(ctx, func() (engine.Changes, error) { return r.engine.Resume(r.now, nodeselector.Selector{}) })
}

// Shutdown does what `landfall stop` or `landfall terminate` does.
func (r *Run) Shutdown(ctx context.Context, strategy landfallv1.Shutdown) error {
	return r.apply(ctx, engine.Shutdown{Strategy: strategy})
}

// SearchLocks breaks the deadlocks that have formed with no new request for a lock. The others are broken
// at once. It is for a caller that finds nothing else left to happen.
func (r *Run) SearchLocks(ctx context.Context) error {
	r.mayDeadlock = true
	return r.apply(ctx)
}
