//go:build unix

package executor

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// TestMain lets the test binary stand in for the executor's.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "executor" {
		os.Exit(Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// rig is a real executor process and the collector that it talks to.
type rig struct {
	executorv1.UnimplementedExecutorServiceServer
	t              *testing.T
	task           *executorv1.Task
	cmd            *exec.Cmd
	serve          func()
	stdout, stderr bytes.Buffer
	// beats answers a waiting heartbeat: nil says to stop.
	beats     chan error
	stuckLogs bool
	artifacts flakyStore
	// queue holds the tasks of a shared pod.
	queue []*executorv1.Task
	// debugger, if set, gets each offer.
	debugger func(*executorv1.Offer, executorv1.ExecutorService_DebugServer)

	mu sync.Mutex
	// claimErrors and completeErrors are the answers to the first calls.
	claimErrors, completeErrors []error
	nonces                      []string
	log                         []byte
	logEnd                      int64
	reports                     []*executorv1.Report
	reusable                    []bool
	pauses                      []*executorv1.Pause
}

func shell(script string) *executorv1.Task {
	return &executorv1.Task{Command: []string{"sh"}, Script: []byte(script)}
}

func newRig(t *testing.T, task *executorv1.Task) *rig {
	t.Parallel()
	task.Container = "main"
	r := &rig{t: t, task: task, beats: make(chan error, 1)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer(grpc.MaxRecvMsgSize(64 << 20))
	executorv1.RegisterExecutorServiceServer(server, r)
	executorv1.RegisterTransferServiceServer(server, &r.artifacts)
	r.serve = func() { _ = server.Serve(listener) }
	t.Cleanup(server.Stop)

	self, err := os.Executable()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r.cmd = exec.CommandContext(ctx, self, "executor", startup.RunCommand)
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr = t.TempDir(), &r.stdout, &r.stderr
	r.cmd.Env = []string{
		startup.EnvCollector + "=" + listener.Addr().String(), startup.EnvAttempt + "=attempt",
		startup.EnvContainer + "=main", startup.EnvToken + "=token", startup.EnvScratch + "=" + t.TempDir(),
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// start serves only now, so that a test may set the rig's fields until then.
func (r *rig) start() {
	go r.serve()
	must(r.t, r.cmd.Start())
}

// startUntil returns once the collector has the text in its log.
func (r *rig) startUntil(text string) {
	r.start()
	eventually(r.t, text, func() bool { return strings.Contains(r.logText(), text) })
}

func (r *rig) logText() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.log)
}

// wait starts the executor if need be, and returns its exit code and its reports.
func (r *rig) wait() (int, []*executorv1.Report) {
	if r.cmd.Process == nil {
		r.start()
	}
	_ = r.cmd.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cmd.ProcessState.ExitCode(), r.reports
}

func (r *rig) expect(code int, cause landfallv1.Cause, message string) *executorv1.Report {
	r.t.Helper()
	exit, reports := r.wait()
	if len(reports) == 0 {
		r.t.Fatalf("exit code %d and no report: %s", exit, &r.stderr)
	}
	report := reports[len(reports)-1]
	if exit != code || report.GetOutputs().GetExitCode() != int64(code) || report.GetCause() != cause || !strings.Contains(report.GetMessage(), message) {
		r.t.Fatalf("got exit code %d and %.500s\nwant %d, %v, %q\n%.500s", exit, report, code, cause, message, &r.stderr)
	}
	return report
}

func (r *rig) expectSuccess() *landfallv1.Values {
	r.t.Helper()
	return r.expect(0, landfallv1.Cause_CAUSE_UNSPECIFIED, "").GetOutputs()
}

func next(answers *[]error) (err error) {
	if len(*answers) > 0 {
		err, *answers = (*answers)[0], (*answers)[1:]
	}
	return err
}

func (r *rig) Claim(_ context.Context, req *executorv1.ClaimRequest) (*executorv1.ClaimResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.nonces = append(r.nonces, string(req.GetNonce()))
	return &executorv1.ClaimResponse{Session: &executorv1.Session{}, Task: r.task, Lease: durationpb.New(time.Hour), HasDebugger: r.debugger != nil}, next(&r.claimErrors)
}

func (r *rig) Heartbeat(ctx context.Context, _ *executorv1.HeartbeatRequest) (*executorv1.HeartbeatResponse, error) {
	select {
	case err := <-r.beats:
		return &executorv1.HeartbeatResponse{Stop: true}, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *rig) AppendLogs(ctx context.Context, req *executorv1.AppendLogsRequest) (*executorv1.AppendLogsResponse, error) {
	if r.stuckLogs {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store(req.GetChunks())
	return &executorv1.AppendLogsResponse{}, nil
}

func (r *rig) Complete(_ context.Context, req *executorv1.CompleteRequest) (*executorv1.CompleteResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store(req.GetChunks())
	r.reports, r.reusable = append(r.reports, req.GetReport()), append(r.reusable, req.GetStays())
	return &executorv1.CompleteResponse{}, next(&r.completeErrors)
}

func (r *rig) store(chunks []*executorv1.LogChunk) {
	for _, chunk := range chunks {
		if chunk.GetOffset() >= r.logEnd {
			r.log = append(r.log, chunk.GetData()...)
			r.logEnd = chunk.GetOffset() + int64(len(chunk.GetData()))
		}
	}
}
