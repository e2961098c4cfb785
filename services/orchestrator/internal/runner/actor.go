package runner

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
)

// Signed is a command that, if it changes the run, labels it with the caller and with Argo's name for the action.
func Signed(ctx context.Context, action string, command Command) Command {
	return func(run *engine.Run, now time.Time) (engine.Changes, error) {
		changes, err := command(run, now)
		if err == nil && changes.Run != nil {
			changes.Run.Workflow.Labels = identity.AsActor(ctx, changes.Run.Workflow.Labels, action)
		}
		return changes, err
	}
}
