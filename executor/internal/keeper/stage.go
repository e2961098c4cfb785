package keeper

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// stageArtifacts does what Landfall's init container does in a cluster. It needs no private paths.
func (k *keeper) stageArtifacts(ctx context.Context) error {
	stage := k.plan.Stage
	if stage == nil {
		return nil
	}
	k.status = startup.Status{Staging: true}
	_ = k.record() // Only the last record matters.
	cmd := exec.CommandContext(ctx, stage.Command[0], stage.Command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = stage.Env, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("fetch the input artifacts: %w", err)
	}
	for _, source := range stage.Sources {
		if exists(source) {
			continue
		}
		if err := os.MkdirAll(source, 0o755); err != nil {
			return err
		}
	}
	return nil
}
