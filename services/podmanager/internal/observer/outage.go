package observer

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// failuresInAnOutage is how many comparisons in a row must fail, over a few seconds, before deadlines are suspended.
const failuresInAnOutage = 4

// suspendDeadlines reports starting and blocked pods as queued, which has no deadline, while the runtime is
// unreachable: their nodes cannot reach it either, and nobody can fix what blocks them.
func (o *Observer) suspendDeadlines(ctx context.Context) {
	recorded, err := o.Store.OpenPods(ctx)
	if err != nil {
		return // The comparison has logged that.
	}
	var outage error
	for _, ref := range recorded {
		state := o.sent.last(ref.AttemptID)
		if stage := state.GetStage(); stage != collectorv1.PodStage_POD_STAGE_STARTING && stage != collectorv1.PodStage_POD_STAGE_BLOCKED {
			continue
		}
		asOf := time.Now()
		if outage == nil {
			if outage = o.probe(ctx, ref); outage == nil {
				return
			}
		}
		state = proto.CloneOf(state)
		state.Stage, state.Cause = collectorv1.PodStage_POD_STAGE_QUEUED, 0
		state.Message = strings.ToValidUTF8("the pod cannot be seen for now: "+outage.Error(), "\uFFFD")
		o.observe(podruntime.Pod{Ref: ref, State: state}, asOf)
	}
}

// probe tells an outage from a list that fails by itself.
func (o *Observer) probe(ctx context.Context, ref podruntime.Ref) error {
	ctx, cancel := context.WithTimeout(ctx, podruntime.CallTimeout)
	defer cancel()
	if _, err := o.Runtime.Get(ctx, ref); !errors.Is(err, podruntime.ErrGone) {
		return err
	}
	return nil
}
