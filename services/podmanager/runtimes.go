package podmanager

import (
	"context"
	"fmt"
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

// CheckContext finds a value of --context that the user's kubeconfig lacks, before any step needs it.
func CheckContext(name string) error { return grant.Grants{Context: name}.Check() }

// Confinement is what keeps the steps of RuntimeConfined from changing the machine.
type Confinement = process.Confinement

// Unconfined and Landlock are the kinds of confinement that give steps less than they should have.
const (
	Unconfined = process.Unconfined
	Landlock   = process.Landlock
)

// FindConfinement returns the best that this machine allows, given Options.ExecutorCommand.
func FindConfinement(executorCommand []string) (Confinement, error) {
	return process.FindConfinement(executorCommand)
}

func useRuntime(ctx context.Context, options Options, parts *launches.Options) error {
	switch options.Runtime {
	case RuntimeProcess, RuntimeConfined:
		return useProcess(options, parts)
	case RuntimeDocker:
		return useDocker(ctx, options, parts)
	case RuntimeKubernetes:
		return useKubernetes(ctx, options, parts)
	default:
		return fmt.Errorf("there is no runtime %q", options.Runtime)
	}
}

func useProcess(options Options, parts *launches.Options) error {
	runtime, err := process.New(process.Options{
		DataDir: options.DataDir, Command: options.ExecutorCommand, Temporary: options.Temporary, Objects: options.objects(), Grants: options.grants(), Confinement: options.Confinement,
	})
	parts.Runtime, parts.Provisions.Provisioner = runtime, runtime
	parts.Defaults.Toolbox = options.ToolboxCommand
	parts.Timing.Stagger = 200 * time.Millisecond // These pods start in milliseconds.
	return err
}

// kubernetesToolbox names a variable, since the path depends on the pod's kind of node, which is known only later.
var kubernetesToolbox = []string{"$(" + startup.EnvToolbox + ")"}

func (c Config) kubernetes(installationID, executorImage string) kube.Options {
	return kube.Options{
		InstallationID: installationID, InstanceID: c.InstanceID, Namespace: c.Namespace, Reserved: c.Reserved, Executor: c.executor(executorImage),
	}
}

func useKubernetes(ctx context.Context, options Options, parts *launches.Options) error {
	config := options.Config
	settings := config.kubernetes(options.DB.ID(), options.ExecutorImage)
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
	parts.Defaults.Toolbox = kubernetesToolbox
	parts.EntryPoints.Registry, err = entrypoint.NewRegistry(config.Registries, runtime.PullSecrets)
	return err
}
