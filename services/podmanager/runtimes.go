package podmanager

import (
	"context"
	"fmt"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/process"
)

// The values of Options.Runtime.
const (
	RuntimeProcess    = "process"
	RuntimeKubernetes = "kubernetes"
)

func toolboxCommand(options Options) []string {
	if options.Runtime == RuntimeProcess {
		return options.ToolboxCommand
	}
	return []string{"$(" + startup.EnvToolbox + ")"} // The path depends on the pod's kind of node, which is known only later.
}

type fullRuntime interface {
	podruntime.Runtime
	podruntime.Provisioner
}

func newRuntime(ctx context.Context, options Options) (fullRuntime, entrypoint.Finder, error) {
	config := options.Config
	entryPoints := entrypoint.Finder{Images: config.Images}
	switch options.Runtime {
	case RuntimeProcess:
		runtime, err := process.New(process.Options{
			DataDir: options.DataDir, Command: options.ExecutorCommand, Secrets: options.Secrets, ConfigMaps: options.ConfigMaps,
		})
		return runtime, entryPoints, err
	case RuntimeKubernetes:
		runtime, err := newKubeRuntime(ctx, options)
		if err != nil {
			return nil, entryPoints, err
		}
		entryPoints.Registry, err = entrypoint.NewRegistry(config.Registries, runtime.PullSecrets)
		return runtime, entryPoints, err
	}
	return nil, entryPoints, fmt.Errorf("there is no runtime %q: use %s or %s", options.Runtime, RuntimeProcess, RuntimeKubernetes)
}

func newKubeRuntime(ctx context.Context, options Options) (*kube.Runtime, error) {
	config := options.Config
	settings := kube.Options{
		InstallationID: options.DB.ID(), InstanceID: config.InstanceID, Namespace: config.Namespace, Reserved: config.Reserved,
		ExecutorImage: config.executorImage(options.ExecutorImage), WindowsExecutorImages: config.WindowsExecutorImages,
		ImageVolume: config.ExecutorImageVolume,
	}
	first, err := kube.New(settings)
	if err != nil {
		return nil, err
	}
	isCopy := func() bool { return options.AddressIsExact && first.ReportsElsewhere(ctx, options.Address) }
	if settings.InstallationID, err = options.DB.Installation(ctx, options.Address, isCopy); err != nil {
		return nil, err
	}
	return kube.New(settings)
}
