package podmanager

import (
	"context"
	"time"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/grant"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/process"
)

// The values of Options.Runtime. For each, a function here adds the runtime to the manager's parts.
const (
	RuntimeAuto       = "auto"
	RuntimeDocker     = "docker"
	RuntimeConfined   = "confined"
	RuntimeProcess    = "process"
	RuntimeKubernetes = "kubernetes"
)

// Allowed is what steps on this machine may have of it, beyond their own paths.
type Allowed = grant.Allowed

// Allow reads the values of --allow.
func Allow(values []string) (Allowed, error) { return grant.Allow(values) }

func (o Options) grants() grant.Grants {
	return grant.Grants{Env: o.Env, Context: o.KubeContext, Allowed: o.Allowed}
}

func useProcess(options Options, parts *launches.Options) error {
	runtime, err := process.New(process.Options{
		DataDir: options.DataDir, Command: options.ExecutorCommand, Objects: options.objects(),
	})
	parts.Runtime, parts.Provisions.Provisioner = runtime, runtime
	parts.Defaults.Toolbox = options.ToolboxCommand
	parts.Timing.Stagger = 200 * time.Millisecond // These pods start in milliseconds.
	return err
}

func useKubernetes(ctx context.Context, options Options, parts *launches.Options) error {
	config := options.Config
	settings := kube.Options{
		InstallationID: options.DB.ID(), InstanceID: config.InstanceID, Namespace: config.Namespace, Reserved: config.Reserved,
		Executor: config.executor(options.ExecutorImage),
	}
	// The pods that have the database's own ID show whether it is a copy, which needs another.
	original, err := kube.New(settings)
	if err != nil {
		return err
	}
	isCopy := func() bool { return options.AddressIsExact && original.ReportsElsewhere(ctx, options.Address) }
	if settings.InstallationID, err = options.DB.Installation(ctx, options.Address, isCopy); err != nil {
		return err
	}
	runtime, err := kube.New(settings)
	if err != nil {
		return err
	}
	parts.Runtime, parts.Provisions.Provisioner = runtime, runtime
	parts.Defaults.Toolbox = []string{"$(" + startup.EnvToolbox + ")"} // The path depends on the pod's kind of node, which is known only later.
	parts.EntryPoints.Registry, err = entrypoint.NewRegistry(config.Registries, runtime.PullSecrets)
	return err
}
