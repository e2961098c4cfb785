package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
)

// LocalOptions are the little that a throw-away Landfall can be told.
type LocalOptions struct {
	// Secrets and ConfigMaps serve the steps that refer to them.
	Secrets    []corev1.Secret
	ConfigMaps []corev1.ConfigMap
	ConfigFile string
	// Logger becomes the process's default logger, which the services use. It should pass only
	// warnings and errors; with none, those go to standard error.
	Logger *slog.Logger
}

// Local is all the services in this process, with steps as processes, and state in a temporary folder.
type Local struct {
	conn  *grpc.ClientConn
	close func() error
}

// StartLocal starts a Landfall that lasts until Close. ctx bounds only the start, so that exit
// handlers can still run after an interrupt.
func StartLocal(ctx context.Context, options LocalOptions) (*Local, error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	slog.SetDefault(options.Logger)
	dir, err := os.MkdirTemp("", "landfall-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	s, err := New(ctx, Options{
		Services: Services, Runtime: ProcessRuntime, DataDir: dir, ConfigFile: options.ConfigFile, CollectorListen: "127.0.0.1:0",
		volatile: true, secrets: options.Secrets, configMaps: options.ConfigMaps,
	})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- s.Run(ctx) }()
	return &Local{conn: s.api, close: sync.OnceValue(func() error {
		terminateAll(ctx, s.api)
		// The config may name a store that outlasts the temporary folder, and no server stays to collect from it.
		if err := s.collector.FreeArtifacts(ctx); err != nil {
			slog.WarnContext(ctx, "artifactGC has left artifacts behind", "error", err)
		}
		stop()
		return errors.Join(<-stopped, s.killSteps(ctx), os.RemoveAll(dir))
	})}, nil
}

// Conn leads to the public API. It opens no port.
func (l *Local) Conn() *grpc.ClientConn { return l.conn }

// Close terminates the workflows that still run, stops the services and removes their files. A
// step that ignores SIGTERM is killed, whatever its grace period.
func (l *Local) Close() error { return l.close() }
