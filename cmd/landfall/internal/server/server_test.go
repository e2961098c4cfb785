//go:build unix

package server

import (
	"context"
	"log/slog"
	"net"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/executor"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// TestMain lets the process runtime start this program as its executor.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "executor" {
		os.Exit(executor.Main(os.Args[2:]))
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// firstLine submits a one-step workflow, and returns once the step has printed a line.
func firstLine(t *testing.T, api *client.Client, script string) string {
	t.Helper()
	_, err := api.Submit(t.Context(), &landfallv1.SubmitWorkflowRequest{Namespace: "default", Manifest: `
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: test}
spec:
  entrypoint: main
  templates: [{name: main, script: {image: alpine, command: [sh], source: ` + strconv.Quote(script) + `}}]`})
	check(t, err)
	for line, err := range api.ReadLogs(t.Context(), &landfallv1.ReadLogsRequest{Namespace: "default", Name: "test", Follow: true}) {
		check(t, err)
		return line.GetText()
	}
	t.Fatal("the step printed nothing")
	return ""
}

func TestLocalOutlivesItsContextAndLeavesNothingBehind(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, cancel := context.WithCancel(t.Context())
	conn, shutdown, err := StartLocal(ctx, LocalOptions{RuntimeOptions: asProcesses})
	check(t, err)
	defer func() { _ = shutdown() }()
	cancel()
	pid, err := strconv.Atoi(firstLine(t, client.New(conn), "echo $$; exec sleep 600"))
	check(t, err)

	check(t, shutdown())
	if syscall.Kill(pid, 0) == nil {
		t.Error("the step still runs")
	}
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("left behind %v (%v)", left, err)
	}
}

func start(t *testing.T, options Options) *Server {
	s, err := New(t.Context(), options)
	check(t, err)
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	stopped := make(chan error)
	go func() { stopped <- s.Run(ctx) }()
	t.Cleanup(func() {
		if s.api != nil {
			terminateAll(ctx, s.api)
		}
		stop()
		check(t, <-stopped)
		if s.podManager != nil {
			check(t, s.killSteps(ctx))
		}
	})
	return s
}

func TestSeparateServersRunAWorkflowTogether(t *testing.T) {
	options := Options{RuntimeOptions: asProcesses, DataDir: t.TempDir(), CollectorListen: "127.0.0.1:0", PeerAddresses: map[Service]string{}}
	for _, peer := range Peers {
		options.PeerAddresses[peer.Service] = rpctest.FreeAddress(t)
	}
	for service, address := range options.PeerAddresses {
		options.Services, options.PeerListen = []Service{service}, address
		start(t, options)
	}
	options.Services = []Service{Gateway}
	api := client.New(start(t, options).api)

	saved, err := api.Objects().SaveSecret(t.Context(), &landfallv1.SaveSecretRequest{Namespace: "default", Name: "passed-on"})
	if !saved.GetCreated() {
		t.Errorf("the Secret did not reach the pod-manager: %v", err)
	}
	if line := firstLine(t, api, "echo hello"); line != "hello" {
		t.Errorf("got %q", line)
	}
	workflow, err := api.Wait(t.Context(), "default", "test")
	if workflow.GetPhase() != landfallv1.Phase_PHASE_SUCCEEDED {
		t.Errorf("got %v, %v", workflow, err)
	}
}

func TestSecondReplicaOnSQLiteIsRefused(t *testing.T) {
	options := Options{Services: Services, RuntimeOptions: asProcesses, DataDir: t.TempDir(), CollectorListen: "127.0.0.1:0", PeerListen: "127.0.0.1:0"}
	start(t, options)
	for _, peer := range Peers {
		options.Services = []Service{peer.Service}
		_, err := New(t.Context(), options)
		wantError(t, err, string(peer.Service), "SQLite")
	}
}

func TestFailedStartReleasesWhatItTook(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	options := Options{Services: Services, RuntimeOptions: asProcesses, DataDir: t.TempDir(), CollectorListen: "127.0.0.1:0", Listen: taken.Addr().String()}
	_, err = New(t.Context(), options)
	wantError(t, err, "--listen", "in use")

	options.Listen = "127.0.0.1:0"
	start(t, options)
}

func BenchmarkLocalStartAndClose(b *testing.B) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelWarn))
	for b.Loop() {
		_, shutdown, err := StartLocal(b.Context(), LocalOptions{RuntimeOptions: asProcesses})
		if err == nil {
			err = shutdown()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
