//go:build unix

package executor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (r *rig) SetPause(_ context.Context, req *executorv1.SetPauseRequest) (*executorv1.SetPauseResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pauses = append(r.pauses, req.GetPause())
	return &executorv1.SetPauseResponse{}, nil
}

func (r *rig) Debug(stream executorv1.ExecutorService_DebugServer) error {
	first, err := stream.Recv()
	if err == nil {
		r.debugger(first.GetOffer(), stream)
	}
	return err
}

// pausing keeps the markers in the scratch directory, as the process runtime does.
func pausing(t *testing.T, task *executorv1.Task, env ...string) *rig {
	r, scratch := newRig(t, task), filepath.Join(t.TempDir(), "it's here")
	must(t, os.Mkdir(scratch, 0o700))
	r.cmd.Env = append(append(r.cmd.Env, startup.EnvScratch+"="+scratch, startup.EnvHostScratch+"="+scratch), env...)
	return r
}

// awaitPause returns the command that the collector has been told will release the pause.
func (r *rig) awaitPause(which string) (release *exec.Cmd) {
	var message string
	eventually(r.t, "the pause "+which, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.pauses) > 0 {
			message = r.pauses[len(r.pauses)-1].GetMessage()
		}
		return strings.Contains(message, "main is paused "+which) && strings.Contains(string(r.log), message)
	})
	_, command, _ := strings.Cut(message, "run: ")
	return exec.Command("sh", "-c", command)
}

func TestPausesEndWithTheirMarkersAndOutputsAreReadAfterwards(t *testing.T) {
	task := shell("echo first >out; exit 3")
	task.OutputParameters = []*executorv1.OutputFile{{Name: "out", Path: "out"}}
	r := pausing(t, task, startup.EnvPauseBefore+"=true", startup.EnvPauseAfter+"=true")
	out := filepath.Join(r.cmd.Dir, "out")
	r.start()
	release := r.awaitPause("before")
	if _, err := os.Stat(out); err == nil {
		t.Error("the command has run before its release")
	}
	must(t, release.Run())
	release = r.awaitPause("after")
	must(t, os.WriteFile(out, []byte("edited"), 0o644))
	must(t, release.Run())
	report := r.expect(3, landfallv1.Cause_CAUSE_EXIT_CODE, "exit code 3")
	if got := report.GetOutputs().GetParameters()[0].GetValue(); got != "edited" || len(r.pauses) < 3 || r.pauses[1] != nil {
		t.Errorf("the output is %q, and the collector heard of %v", got, r.pauses)
	}
}

func TestOnlyTruePauses(t *testing.T) {
	pausing(t, shell("true"), startup.EnvPauseBefore+"=True", startup.EnvPauseAfter+"=1").expectSuccess()
}

func TestAStopEndsAPause(t *testing.T) {
	for which, code := range map[string]int{"before": 143, "after": 0} {
		t.Run(which, func(t *testing.T) {
			r := pausing(t, shell("true"), "ARGO_DEBUG_PAUSE_"+strings.ToUpper(which)+"=true", startup.EnvPauseAfter+"=true")
			r.start()
			r.awaitPause(which)
			r.beats <- nil
			r.expect(code, landfallv1.Cause_CAUSE_CANCELLED, "Stopped")
		})
	}
}

// useShell returns what the program printed, and its exit code.
func useShell(stream executorv1.ExecutorService_DebugServer, shell *executorv1.Shell, input string) (output string, code int32) {
	_ = stream.Send(&executorv1.DebugResponse{Kind: &executorv1.DebugResponse_Shell{Shell: shell}})
	_ = stream.Send(&executorv1.DebugResponse{Kind: &executorv1.DebugResponse_Stdin{Stdin: []byte(input)}})
	for {
		request, err := stream.Recv()
		if _, exited := request.GetKind().(*executorv1.DebugRequest_ExitCode); exited || err != nil {
			return output, request.GetExitCode()
		}
		output += string(request.GetStdout()) + string(request.GetStderr())
	}
}

func TestAShellAfterAFailureSeesItsFilesAndChangesNoReport(t *testing.T) {
	task := shell("test -e out && echo again && exit 0; echo first >out; exit 3")
	task.OutputParameters = []*executorv1.OutputFile{{Name: "out", Path: "out"}}
	task.Role = executorv1.Role_ROLE_MAIN
	r := newRig(t, task)
	r.debugger = func(offer *executorv1.Offer, stream executorv1.ExecutorService_DebugServer) {
		terminal := &executorv1.Shell{Terminal: &executorv1.TerminalSize{Columns: 91, Rows: 17}}
		output, code := useShell(stream, terminal, "stty size; echo edited >out; cd /; rerun; sleep 1000 & exit 7\n")
		if offer.GetReport().GetOutputs().GetExitCode() != 3 || code != 7 || !strings.Contains(output, "17 91\r\nagain\r\n") {
			t.Errorf("after %v the shell printed %q and exited with %d", offer, output, code)
		}
	}
	report := r.expect(3, landfallv1.Cause_CAUSE_EXIT_CODE, "exit code 3")
	if got := report.GetOutputs().GetParameters()[0].GetValue(); got != "first" || r.logText() != "" {
		t.Errorf("the output is %q, and the log %q", got, r.logText())
	}
}

func TestAnOfferHasNoVariablesValueAndRerunHas(t *testing.T) {
	r := newRig(t, &executorv1.Task{Command: []string{"echo", "--password=$(PASSWORD)"}, Debug: true})
	r.cmd.Env = append(r.cmd.Env, "PASSWORD=s3cret")
	r.debugger = func(offer *executorv1.Offer, stream executorv1.ExecutorService_DebugServer) {
		shown := strings.Join(offer.GetSurroundings().GetCommand(), " ")
		if output, _ := useShell(stream, &executorv1.Shell{}, "rerun; exit\n"); shown != "echo --password=$(PASSWORD)" || output != "--password=s3cret\n" {
			t.Errorf("the command %q printed %q", shown, output)
		}
	}
	if code, _ := r.wait(); code != 0 {
		t.Errorf("the exit code is %d\n%s", code, &r.stderr)
	}
}

func TestAFailureThatTheDebuggerDeclinesIsReported(t *testing.T) {
	r := newRig(t, &executorv1.Task{Command: []string{"no-such-program"}, Role: executorv1.Role_ROLE_MAIN})
	var offers atomic.Int32
	r.debugger = func(*executorv1.Offer, executorv1.ExecutorService_DebugServer) { offers.Add(1) }
	r.expect(127, landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED, "no-such-program")
	if offers.Load() != 1 {
		t.Errorf("there were %d offers", offers.Load())
	}
}

func TestATaskForTheDebuggerEndsWithItsCallAndReportsNothing(t *testing.T) {
	task := shell("echo ran >ran")
	task.Debug = true
	r := pausing(t, task, startup.EnvPauseBefore+"=true")
	r.debugger = func(_ *executorv1.Offer, stream executorv1.ExecutorService_DebugServer) {
		shell := &executorv1.Shell{Command: []string{"sh", "-c", "echo started; exec sleep 1000"}}
		_ = stream.Send(&executorv1.DebugResponse{Kind: &executorv1.DebugResponse_Shell{Shell: shell}})
		_, _ = stream.Recv()
		// More than the pipe holds, so that the executor is not receiving when the call ends.
		_ = stream.Send(&executorv1.DebugResponse{Kind: &executorv1.DebugResponse_Stdin{Stdin: make([]byte, 2<<20)}})
	}
	code, reports := r.wait()
	if _, err := os.Stat(filepath.Join(r.cmd.Dir, "ran")); err == nil || code != 0 || len(reports) > 0 {
		t.Errorf("the exit code is %d, the reports %v, and the command's file: %v\n%s", code, reports, err, &r.stderr)
	}
}
