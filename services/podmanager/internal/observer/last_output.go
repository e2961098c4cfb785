package observer

import (
	"context"
	"log/slog"
	"time"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// outputTimeout is all that a slow node may add to the time that a killed step takes to end.
const outputTimeout = 3 * time.Second

// lastOutputs reads what the containers that died printed last, which their executors may not have sent.
// One that reported is seldom read: its launch is released before its node tells of its exit.
func (o *Observer) lastOutputs(ctx context.Context, launch store.Launch, state *collectorv1.PodState) (outputs []*collectorv1.ContainerOutput) {
	recorder, ok := o.Runtime.(podruntime.LogReader)
	if !ok || len(state.GetExits()) == 0 {
		return nil
	}
	reading, cancel := context.WithTimeout(ctx, outputTimeout)
	defer cancel()
	for _, exit := range state.GetExits() {
		if cause := exit.GetCause(); cause != landfallv1.Cause_CAUSE_OOM_KILLED && cause != landfallv1.Cause_CAUSE_EXIT_CODE {
			continue // The log of a pod that is being removed goes with it.
		}
		output, err := recorder.LastOutput(reading, launch.Ref, exit.GetContainer())
		if err != nil {
			warn(ctx, "the log of a step that was killed may lack its last lines", err, slog.String("pod", launch.Name))
			continue
		}
		outputs = append(outputs, output)
	}
	return outputs
}
