package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/artifacts"
	"github.com/landfall-workflows/landfall/executor/internal/link"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const imageCABundle = "/etc/ssl/certs/ca-certificates.crt"

// staging holds the arguments of handoff.StageCommand.
type staging struct {
	kit, secrets string
	targets      []string
}

// stage is what an init container does for artifacts. If an input cannot be had, it ends the attempt.
func stage(log *slog.Logger, args []string) (int, error) {
	s, err := takeSettings()
	if err != nil {
		return 0, err
	}
	collector, err := link.Dial(s.collector, log)
	if err != nil {
		return 0, err
	}
	defer collector.Close()
	ctx, store := context.Background(), collector.StoreBefore(s.claim)
	work, err := store.Stage(ctx)
	if err == nil {
		err = staging{args[0], args[1], args[2:]}.do(ctx, store, work)
	}
	switch {
	case errors.Is(err, link.ErrUnreachable):
		log.Error(err.Error())
		return startup.ExitUnreachable, nil
	case err != nil && work != nil:
		err = errors.Join(err, store.FailStage(ctx, bounded(err.Error())))
	}
	return 0, err
}

func (s staging) do(ctx context.Context, store link.Store, work *executorv1.StageResponse) error {
	secrets, err := artifacts.ReadSecrets(s.secrets)
	if err != nil {
		return err
	}
	mover := artifacts.Mover{Store: store, Toolbox: artifacts.Toolbox{Secrets: secrets}}
	for _, input := range work.GetArtifacts().GetInputs() {
		if !input.GetStaged() {
			continue
		}
		if len(s.targets) == 0 {
			return fmt.Errorf("the pod has no place for input artifact %q", input.GetArtifact().GetName())
		}
		if err := mover.Fetch(ctx, input, s.targets[0]); err != nil {
			return err
		}
		s.targets = s.targets[1:]
	}
	if s.kit == "" {
		return nil
	}
	if err := fillKit(s.kit); err != nil {
		return fmt.Errorf("deliver the toolbox: %w", err)
	}
	return artifacts.Seal(s.kit, secrets, work.GetSealKey())
}

// fillKit copies nothing in the process runtime, whose one program is the toolbox too.
func fillKit(kit string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(kit, 0o755); err != nil || filepath.Base(self) != installedName {
		return err
	}
	name := artifacts.ToolboxName()
	if err := copyFile(filepath.Join(filepath.Dir(self), name), filepath.Join(kit, name), programMode); err != nil {
		return err
	}
	bundle := cmp.Or(os.Getenv("SSL_CERT_FILE"), imageCABundle)
	if err := copyFile(bundle, filepath.Join(kit, startup.CABundleName), dataMode); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
