package windows

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/database/databasetest"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector"
	"github.com/landfall-workflows/landfall/test/harness"
)

// rig is the real collector, with the test in the place of the other services. Nothing but the
// executor itself reports an ending or cleans up processes.
type rig struct {
	orchestratorv1.OrchestratorServiceClient

	collector collectorv1.CollectorServiceClient
	address   string
	// scratch has a name that cmd would misread without quotes.
	scratch string
	endings sync.Map // by attempt ID
}

func newRig(t *testing.T, config collector.Config) *rig {
	listener := listen(t)
	r := &rig{address: listener.Addr().String(), scratch: filepath.Join(t.TempDir(), "R&D (x86)")}
	harness.Check(t, os.Mkdir(r.scratch, 0o700))
	service, err := collector.New(t.Context(), collector.Options{DB: databasetest.New(t), Orchestrator: r, Address: r.address, Config: config})
	harness.Check(t, err)
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	service.Register(server)
	service.RegisterForExecutors(server)
	conn, err := grpc.NewClient(r.address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	harness.Check(t, err)
	r.collector = collectorv1.NewCollectorServiceClient(conn)

	var running sync.WaitGroup
	running.Go(func() { _ = service.Run(t.Context()) })
	running.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		_ = conn.Close()
		server.Stop()
		running.Wait()
	})
	return r
}

func listen(t *testing.T) *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func (r *rig) UpdateAttempts(_ context.Context, request *orchestratorv1.UpdateAttemptsRequest, _ ...grpc.CallOption) (*orchestratorv1.UpdateAttemptsResponse, error) {
	for _, snapshot := range request.GetSnapshots() {
		if ending := snapshot.GetEnding(); ending != nil {
			r.endings.Store(snapshot.GetAttemptId(), ending)
		}
	}
	return &orchestratorv1.UpdateAttemptsResponse{}, nil
}

// attempt is one task and its executor. Its ID is that of its run too.
type attempt struct {
	rig      *rig
	id       string
	executor *exec.Cmd
	stderr   *os.File
	exited   chan struct{}
}

func (r *rig) start(t *testing.T, task *executorv1.Task) *attempt {
	t.Helper()
	a := &attempt{rig: r, id: rand.Text(), executor: program(startup.WindowsExecutorName, startup.RunCommand), exited: make(chan struct{})}
	task.Container, task.Role, task.CaptureResult = "main", executorv1.Role_ROLE_MAIN, true
	_, err := r.collector.OpenAttempt(harness.Context(t), &collectorv1.OpenAttemptRequest{
		AttemptId: a.id, RunUid: a.id, PodName: a.id, Token: "token", Tasks: []*executorv1.Task{task},
	})
	harness.Check(t, err)
	a.executor.Env = append(os.Environ(), startup.EnvCollector+"="+r.address, startup.EnvAttempt+"="+a.id,
		startup.EnvContainer+"=main", startup.EnvToken+"=token", startup.EnvScratch+"="+windowsPath(r.scratch))
	// A file, since Wait would also wait for every process that inherits a pipe.
	a.stderr, err = os.Create(filepath.Join(r.scratch, a.id+".stderr"))
	harness.Check(t, err)
	defer a.stderr.Close()
	a.executor.Stderr = a.stderr
	harness.Check(t, a.executor.Start())
	go func() {
		defer close(a.exited)
		_ = a.executor.Wait() // The ending tells how it went.
	}()
	t.Cleanup(func() {
		_ = a.executor.Process.Kill() // It has exited, unless the test failed.
		<-a.exited
	})
	return a
}

// run returns the ending of a task that must have the given cause.
func (r *rig) run(t *testing.T, task *executorv1.Task, want landfallv1.Cause) *orchestratorv1.Ending {
	t.Helper()
	return r.start(t, task).wait(t, want)
}

// succeed returns the outputs of a task that must succeed.
func (r *rig) succeed(t *testing.T, task *executorv1.Task) *landfallv1.Values {
	t.Helper()
	return r.run(t, task, landfallv1.Cause_CAUSE_UNSPECIFIED).GetOutputs()
}

// wait requires that the executor exits, too.
func (a *attempt) wait(t *testing.T, want landfallv1.Cause) *orchestratorv1.Ending {
	t.Helper()
	select {
	case <-a.exited:
	case <-harness.Context(t).Done():
		t.Fatalf("the executor hangs, and the log is %q", a.log(t))
	}
	var ending *orchestratorv1.Ending
	harness.Await(t, "the attempt's ending", func() bool {
		stored, found := a.rig.endings.Load(a.id)
		ending, _ = stored.(*orchestratorv1.Ending)
		return found
	})
	if ending.GetCause() != want {
		said, _ := os.ReadFile(a.stderr.Name())
		t.Fatalf("want %v, got %v; the log is %q; the executor ended with %v and said %q", want, ending, a.log(t), a.executor.ProcessState, said)
	}
	return ending
}

func (a *attempt) cancel(t *testing.T, cause landfallv1.Cause) {
	t.Helper()
	_, err := a.rig.collector.CancelAttempt(harness.Context(t), &collectorv1.CancelAttemptRequest{AttemptId: a.id, RunUid: a.id, Cause: cause})
	harness.Check(t, err)
}

func (a *attempt) log(t *testing.T) (lines []string) {
	t.Helper()
	for page := (&collectorv1.ReadLogsResponse{More: true}); page.GetMore(); {
		var err error
		page, err = a.rig.collector.ReadLogs(harness.Context(t), &collectorv1.ReadLogsRequest{RunUid: a.id, Cursor: page.GetCursor()})
		harness.Check(t, err)
		for _, line := range page.GetLines() {
			lines = append(lines, line.GetText())
		}
	}
	return lines
}

func command(words ...string) *executorv1.Task {
	return &executorv1.Task{Command: words}
}
