package podmanager

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/containers"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/pulls"
)

func useDocker(ctx context.Context, options Options, parts *launches.Options) error {
	engine, err := containers.Find(ctx)
	if err != nil {
		return err
	}
	id, err := options.DB.Installation(ctx, options.Address, func() bool { return false })
	if err != nil {
		return err
	}
	runtime, err := docker.New(docker.Options{
		Engine: engine, InstallationID: id, Temporary: options.Temporary, DataDir: options.DataDir, Objects: options.objects(), Grants: options.grants(),
	})
	if err != nil {
		return err
	}
	parts.Runtime, parts.Provisions.Provisioner, parts.Images = runtime, runtime.Claims, pulls.New(engine, runtime.PullSecrets)
	parts.Defaults.Toolbox = runtime.Toolbox()
	parts.Timing.Stagger = time.Second
	return nil
}
