// Package podmanager is the service that makes the cluster, or this machine, match the
// orchestrator's launches. It owns launches, pods and volume claims, and never decides a step's outcome: it tells
// the collector what it sees.
package podmanager

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/launches"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/process"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/provision"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/store"
)

// Options configure a Service.
type Options struct {
	DB        *database.DB
	Collector collectorv1.CollectorServiceClient
	Config    Config
	// Runtime is RuntimeProcess or RuntimeKubernetes.
	Runtime string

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
	// Secrets and ConfigMaps serve the process runtime's steps.
	Secrets    []corev1.Secret
	ConfigMaps []corev1.ConfigMap
}

// provisionTimeout outlasts the longest that an admission webhook may take.
const provisionTimeout = 45 * time.Second

// processStagger is launches.Timing.Stagger for pods that start in milliseconds.
const processStagger = 200 * time.Millisecond

// Service is one replica of the pod-manager.
type Service struct {
	manager   *launches.Manager
	runtime   podruntime.Runtime
	rateLimit *RateLimit
}

// New migrates the service's tables and sets up its runtime.
func New(ctx context.Context, options Options) (*Service, error) {
	if err := options.Config.validate(); err != nil {
		return nil, err
	}
	runtime, entryPoints, err := newRuntime(ctx, options)
	if err != nil {
		return nil, err
	}
	tables, err := store.Open(ctx, options.DB)
	if err != nil {
		return nil, err
	}
	timing := options.Config.timing()
	if options.Runtime == RuntimeProcess {
		timing.Stagger = processStagger
	}
	return &Service{runtime: runtime, rateLimit: options.Config.ResourceRateLimit, manager: launches.New(launches.Options{
		Store:       tables,
		Collector:   options.Collector,
		Runtime:     runtime,
		Provisions:  provision.Service{Store: tables, Provisioner: runtime, Timeout: provisionTimeout},
		EntryPoints: entryPoints,
		Defaults:    options.Config.defaults(toolboxCommand(options)),
		Timing:      timing,
		RateLimit:   options.Config.ResourceRateLimit,
	})}, nil
}

// Register adds PodManagerService to a server.
func (s *Service) Register(registrar grpc.ServiceRegistrar) {
	podmanagerv1.RegisterPodManagerServiceServer(registrar, &server{Service: s})
}

// Run carries out orders and watches pods. It returns nil once ctx has ended.
func (s *Service) Run(ctx context.Context) error {
	return s.manager.Run(withClientLog(ctx, slog.Default().Handler()))
}

// KillSteps kills the steps that run as processes on this machine, waits until they are gone, and
// removes their files. It is for a Landfall that will not be back, once Run has returned.
func (s *Service) KillSteps(ctx context.Context) error {
	if local, ok := s.runtime.(*process.Runtime); ok {
		return local.KillAll(ctx)
	}
	return nil
}

type server struct {
	podmanagerv1.UnimplementedPodManagerServiceServer
	*Service
	// whyLabelsIgnored is the last reason that was logged.
	whyLabelsIgnored atomic.Value
}

func (s *server) Accept(ctx context.Context, request *podmanagerv1.AcceptRequest) (*podmanagerv1.AcceptResponse, error) {
	for i, order := range request.GetOrders() {
		attemptID := cmp.Or(order.GetLaunch().GetAttemptId(), order.GetStop().GetAttemptId(), order.GetRelease().GetAttemptId())
		if order.GetRunUid() == "" || attemptID == "" && order.GetDeleteRun() == nil && order.GetEndRun() == nil {
			return nil, status.Errorf(codes.InvalidArgument, "order %d lacks its run or its attempt, or is of a kind that this build does not know", i)
		}
	}
	if err := s.manager.Accept(ctx, request.GetOrders()); err != nil {
		return nil, status.Errorf(codes.Unavailable, "store the orders: %v", err)
	}
	return &podmanagerv1.AcceptResponse{}, nil
}

func (s *server) Ask(ctx context.Context, request *podmanagerv1.AskRequest) (*podmanagerv1.AskResponse, error) {
	question := request.GetQuestion()
	if request.GetNamespace() == "" || question.GetConfigMapKey() == nil && (question.GetProvision() == nil || request.GetRunUid() == "") {
		return nil, status.Error(codes.InvalidArgument, "the question lacks its namespace or its run, or is of a kind that this build does not know")
	}
	return &podmanagerv1.AskResponse{Answer: s.manager.Provisions.Answer(ctx, request)}, nil
}
