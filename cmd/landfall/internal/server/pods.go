package server

import (
	"context"

	"google.golang.org/grpc"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector"
)

// Pods runs launches on this machine for a caller that takes the orchestrator's place.
type Pods struct {
	PodManager podmanagerv1.PodManagerServiceClient
	Collector  collectorv1.CollectorServiceClient
	// Artifacts is a store that goes with the shutdown, whatever the config says.
	Artifacts landfallv1.ArtifactServiceClient
	// Dir is the temporary directory, which the shutdown removes.
	Dir string

	server *Server
}

// StartPods is [StartLocal] for such a caller. snapshots gets those of every attempt, at least once and in any order.
func StartPods(ctx context.Context, options LocalOptions, snapshots func(*orchestratorv1.AttemptSnapshot)) (_ *Pods, shutdown func() error, _ error) {
	options.snapshots = snapshots
	s, shutdown, err := startLocal(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	return &Pods{
		PodManager: podmanagerv1.NewPodManagerServiceClient(s.peers[PodManager]),
		Collector:  collectorv1.NewCollectorServiceClient(s.peers[Collector]),
		Artifacts:  landfallv1.NewArtifactServiceClient(s.peers[Collector]),
		Dir:        s.options.DataDir,
		server:     s,
	}, shutdown, nil
}

// PutArtifact stores a file, or the files of a directory, at a key.
func (p *Pods) PutArtifact(ctx context.Context, namespace, key string, files *filestream.Reader) error {
	return p.server.collector.PutArtifact(ctx, namespace, key, files)
}

// snapshotReceiver stands in for the orchestrator.
type snapshotReceiver func(*orchestratorv1.AttemptSnapshot)

func (receive snapshotReceiver) UpdateAttempts(
	_ context.Context, request *orchestratorv1.UpdateAttemptsRequest, _ ...grpc.CallOption,
) (*orchestratorv1.UpdateAttemptsResponse, error) {
	for _, snapshot := range request.GetSnapshots() {
		receive(snapshot)
	}
	return &orchestratorv1.UpdateAttemptsResponse{}, nil
}

// Debugger takes the offer of a shell in a container, which waits until it returns.
type Debugger func(Offer)

// Offer is a container that waits for the debugger.
type Offer struct {
	*executorv1.Offer

	Stream executorv1.ExecutorService_DebugServer
	// Absorbed reports whether a retry or a continueOn will take up the container's failure.
	Absorbed func() (bool, error)
}

// withLocalHooks adds what only a command that starts its own services can ask of the collector.
func (s *Server) withLocalHooks(options collector.Options) collector.Options {
	if s.options.snapshots != nil {
		options.Orchestrator, options.Config.ArtifactStore = snapshotReceiver(s.options.snapshots), collector.Config{}.ArtifactStore
	}
	if s.options.debugger == nil {
		return options
	}
	options.Debugger = func(runUID string, offer *executorv1.Offer, stream executorv1.ExecutorService_DebugServer) {
		report := offer.GetReport()
		ending := &orchestratorv1.Ending{Cause: report.GetCause(), Message: report.GetMessage(), Outputs: report.GetOutputs()}
		s.options.debugger(Offer{offer, stream, func() (bool, error) {
			return s.orchestrator.Absorbs(stream.Context(), runUID, offer.GetSession().GetAttemptId(), ending)
		}})
	}
	return options
}
