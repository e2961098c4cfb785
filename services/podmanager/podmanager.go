// Package podmanager is the service that makes the cluster, or this machine, match the
// orchestrator's launches. It owns launches, pods and volume claims, and never decides a step's outcome: it tells
// the collector what it sees.
//
// Under internal, launches carries out orders, observer follows pods, and provision answers lookups.
// With no cluster, objects keeps the Secrets and ConfigMaps.
// podruntime has the runtimes, and pod has what any of them may use to build and read a pod.
package podmanager

import (
	"context"
	"fmt"
	"log/slog"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/entrypoint"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/survey"
)

// Options configure a Service.
type Options struct {
	DB        *database.DB
	Collector collectorv1.CollectorServiceClient
	Config    Config
	// Runtime is one of the constants whose names begin so.
	Runtime string
	// LastRuntime is the one that the database was last served with, if any.
	LastRuntime string
	// Confinement, for RuntimeConfined, is what FindConfinement has returned.
	Confinement Confinement

	// Address, for Kubernetes, stands for where this installation's executors report. It tells its pods
	// from those of another installation with a copy of the database.
	Address string
	// AddressIsExact says that it is the very text that executors are given.
	AddressIsExact bool
	// ExecutorImage, for Kubernetes, overrides the config's and the default, landfall/executor:VERSION.
	ExecutorImage string

	// DataDir is where the process runtime keeps its steps' files.
	DataDir string
	// ExecutorCommand and ToolboxCommand are how the process runtime starts those programs.
	ExecutorCommand []string
	ToolboxCommand  []string
	// KeepsObjects has a runtime with no cluster keep Secrets and ConfigMaps in DataDir. Otherwise it has only these.
	KeepsObjects bool
	Secrets      []corev1.Secret
	ConfigMaps   []corev1.ConfigMap
	// Env and KubeContext are all that steps on this machine get of the user's variables and clusters.
	Env         map[string]string
	KubeContext string
	// Allowed is what else they may have of this machine.
	Allowed Allowed
	// Temporary says that this installation will not be back once it has stopped.
	Temporary bool
	// DigestKey gives the key under which a survey digests what is secret.
	DigestKey func() []byte
}

// Service is one replica of the pod-manager.
type Service struct {
	manager  *launches.Manager
	objects  landfallv1.ObjectServiceServer
	surveyor *survey.Surveyor
}

// New migrates the service's tables and sets up its runtime.
func New(ctx context.Context, options Options) (*Service, error) {
	if err := options.Config.validate(); err != nil {
		return nil, err
	}
	if (options.Runtime == RuntimeConfined) == (options.Confinement == Unconfined) {
		return nil, fmt.Errorf("a confinement is for the runtime %s, which needs one", RuntimeConfined)
	}
	parts := launches.Options{
		Collector:   options.Collector,
		EntryPoints: entrypoint.Finder{Images: options.Config.Images},
		Defaults:    options.Config.defaults(),
		Timing:      options.Config.timing(),
		RateLimit:   options.Config.ResourceRateLimit,
	}
	var err error
	if parts.Store, err = store.Open(ctx, options.DB); err != nil {
		return nil, err
	}
	if err := checkRuntimeChange(ctx, options, parts.Store); err != nil {
		return nil, err
	}
	if err := useRuntime(ctx, options, &parts); err != nil {
		return nil, err
	}
	parts.Provisions.Store, parts.Provisions.Timeout = parts.Store, podruntime.CallTimeout
	if options.Runtime != RuntimeKubernetes {
		parts.Provisions.HowToAdd = options.objects().HowToAdd()
	}
	return &Service{launches.New(parts), options.objectServer(), options.surveyor(parts)}, nil
}

// Register adds PodManagerService and ObjectService to a server.
func (s *Service) Register(registrar grpc.ServiceRegistrar) {
	podmanagerv1.RegisterPodManagerServiceServer(registrar, &server{Service: s})
	landfallv1.RegisterObjectServiceServer(registrar, s.objects)
}

// Run carries out orders and watches pods. It returns nil once ctx has ended.
func (s *Service) Run(ctx context.Context) error {
	return s.manager.Run(withClientLog(ctx, slog.Default().Handler()))
}

// KillSteps kills the steps that run as processes or containers, waits until they are gone, and
// removes their files. It is for a Landfall that will not be back, once Run has returned.
func (s *Service) KillSteps(ctx context.Context) error {
	if local, ok := s.manager.Runtime.(podruntime.Killer); ok {
		return local.KillAll(ctx)
	}
	return nil
}
