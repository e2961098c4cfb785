package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/pkg/client"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator"
)

// LocalOptions are the settings of [StartLocal].
type LocalOptions struct {
	RuntimeOptions

	// Secrets and ConfigMaps serve the steps that refer to them.
	Secrets    []corev1.Secret
	ConfigMaps []corev1.ConfigMap
	ConfigFile string
	// StateDir, if set, gets the database and the artifacts, which then outlast the shutdown. See [ReadLocal].
	StateDir string
	// Journal is kept in StateDir.
	Journal orchestrator.JournalOptions
	// Debugger, if set, is offered the containers that fail, and those whose tasks ask for it.
	Debugger Debugger

	// Only [StartPods] sets this.
	snapshots func(*orchestratorv1.AttemptSnapshot)
}

// StartLocal starts all the services in this process, with state in a temporary directory.
// The connection leads to the public API, which opens no port. ctx bounds only the start, so that exit
// handlers can still run after an interrupt.
//
// shutdown terminates the workflows that still run, stops the services and removes their files. A
// step that ignores SIGTERM is killed, whatever its grace period.
func StartLocal(ctx context.Context, options LocalOptions) (_ *grpc.ClientConn, shutdown func() error, _ error) {
	s, shutdown, err := startLocal(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	return s.api, shutdown, nil
}

func startLocal(ctx context.Context, options LocalOptions) (_ *Server, shutdown func() error, _ error) {
	if err := options.Resolve(ctx); err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp("", "landfall-")
	if err != nil {
		return nil, nil, fmt.Errorf("make a temporary directory: %w", err)
	}
	s, err := New(ctx, Options{
		Services: Services, RuntimeOptions: options.RuntimeOptions, DataDir: dir, ConfigFile: options.ConfigFile, CollectorListen: "127.0.0.1:0",
		temporary: true, keptIn: options.StateDir, secrets: options.Secrets, configMaps: options.ConfigMaps, debugger: options.Debugger, snapshots: options.snapshots,
	})
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	if options.Journal.Dir = options.StateDir; options.StateDir != "" {
		s.orchestrator.KeepJournal(options.Journal)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- s.Run(ctx) }()
	return s, sync.OnceValue(func() error {
		terminateAll(ctx, s.api)
		// The config may name a store that outlasts the temporary directory, and no server stays to collect from it.
		if err := s.collector.FreeArtifacts(ctx); err != nil {
			slog.WarnContext(ctx, "artifactGC has left artifacts behind", "error", err)
		}
		stop()
		return errors.Join(<-stopped, s.killSteps(ctx), os.RemoveAll(dir))
	}), nil
}

const (
	// terminateTimeout is how long a local shutdown lets steps end by themselves.
	terminateTimeout = 2 * time.Second
	// killTimeout is for a process that not even SIGKILL ends, such as one stuck on a dead disk.
	killTimeout = 30 * time.Second
)

// terminateAll lets steps end while there is still a collector to report to. Its errors do not
// matter, since killSteps follows.
func terminateAll(ctx context.Context, conn *grpc.ClientConn) {
	ctx, cancel := context.WithTimeout(ctx, terminateTimeout)
	defer cancel()
	api := client.New(conn)
	for workflow, err := range api.List(ctx, &landfallv1.ListWorkflowsRequest{}) {
		if err == nil && !client.Ended(workflow.GetPhase()) {
			_, _ = api.Workflows.TerminateWorkflow(ctx, &landfallv1.TerminateWorkflowRequest{Namespace: workflow.GetNamespace(), Name: workflow.GetName()})
			_, _ = api.Wait(ctx, workflow.GetNamespace(), workflow.GetName())
		}
	}
}

func (s *Server) killSteps(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	return s.podManager.KillSteps(ctx)
}
