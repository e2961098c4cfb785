//go:build unix

package executor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// ClaimNext gives the tasks in order, waits at a nil one, and then says to leave.
func (r *rig) ClaimNext(ctx context.Context, _ *executorv1.ClaimNextRequest) (*executorv1.ClaimNextResponse, error) {
	r.mu.Lock()
	left := r.queue[len(r.reports):]
	r.nonces = append(r.nonces, "")
	r.mu.Unlock()
	switch {
	case len(left) == 0:
		return &executorv1.ClaimNextResponse{Leave: true}, nil
	case left[0] == nil:
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return &executorv1.ClaimNextResponse{Claim: &executorv1.ClaimResponse{Session: &executorv1.Session{}, Task: left[0], Lease: durationpb.New(time.Hour)}}, nil
}

func newSharedRig(t *testing.T, tasks ...*executorv1.Task) *rig {
	r := newRig(t, tasks[0])
	r.queue, r.cmd.Env = tasks, append(r.cmd.Env, startup.EnvSharedPod+"=true", "POD=pod")
	return r
}

// writing is a task that fails at its first failing command, and declares output parameters.
func writing(script string, paths ...string) *executorv1.Task {
	task := shell("set -ex\n" + script)
	for _, path := range paths {
		task.OutputParameters = append(task.OutputParameters, &executorv1.OutputFile{Name: path, Path: path, Default: new("default")})
	}
	return task
}

func (r *rig) expectReuse(code int, reusable ...bool) []*executorv1.Report {
	r.t.Helper()
	exit, reports := r.wait()
	if exit != code || !slices.Equal(r.reusable, reusable) {
		r.t.Fatalf("got exit code %d and the offers %v, want %d and %v\n%v\n%s", exit, r.reusable, code, reusable, reports, &r.stderr)
	}
	return reports
}

func TestNextAttemptFindsNoVariableProcessOrScriptOfTheLast(t *testing.T) {
	first := writing(`[ "$OWN $POD" = "pod-1 changed" ]; echo "$0" >script; echo 1/2 >$ARGO_PROGRESS_FILE
		sleep 600 >/dev/null 2>&1 & echo $! >pid`)
	first.Env = []*executorv1.Variable{{Name: "OWN", Value: "$(POD)-1"}, {Name: "POD", Value: "once"}, {Name: "POD", Value: "changed"}}
	second := writing(`[ "${OWN-unset} $POD ${` + startup.EnvSharedPod + `-unset}" = "unset pod unset" ]
		[ ! -e "$(cat script)" ]; [ ! -e $ARGO_PROGRESS_FILE ]; if kill -0 $(cat pid); then exit 1; fi`)
	newSharedRig(t, first, second).expectReuse(0, true, true)
}

func TestDeclaredPathsAreClearForEachAttemptButInVolumesThatLast(t *testing.T) {
	first := writing(`[ -f in/note ]; mkdir out; echo 1 | tee out/a undeclared shared claim/kept link/linked`, "out/a", "claim/kept", "link/linked")
	first.Artifacts = &executorv1.Artifacts{Inputs: []*executorv1.Transfer{{Path: "in/note", Location: &executorv1.Transfer_Raw{Raw: "noted"}}}}
	second := writing(`[ ! -e in ]; [ ! -e out ]; [ -f shared ]; [ -f claim/linked ]`, "out/a", "undeclared", "claim/kept")
	r := newSharedRig(t, first, second)
	claim := filepath.Join(r.cmd.Dir, "claim")
	must(t, os.Mkdir(claim, 0o755))
	must(t, os.Symlink(claim, filepath.Join(r.cmd.Dir, "link")))
	first.LastingPaths, second.LastingPaths = []string{claim}, []string{claim}

	var got []string
	for _, parameter := range r.expectReuse(0, true, true)[1].GetOutputs().GetParameters() {
		got = append(got, parameter.GetValue())
	}
	if want := []string{"default", "default", "1"}; !slices.Equal(got, want) {
		t.Errorf("the second attempt's outputs are %q, want %q", got, want)
	}
}

func TestImagesFileAtADeclaredPathIsNeverRemovedAndEndsTheReuse(t *testing.T) {
	r := newSharedRig(t, writing("true"), writing("true", "config"), writing("exit 9"))
	config := filepath.Join(r.cmd.Dir, "config")
	must(t, os.WriteFile(config, []byte("the image's"), 0o644))
	must(t, os.Chtimes(config, time.Time{}, time.Now().Add(-time.Hour)))
	r.expectReuse(0, true, false)
	_, err := os.Stat(config)
	must(t, err)
}

func TestNothingIsClearedBehindALinkThatTheStepMade(t *testing.T) {
	r := newSharedRig(t, writing("mkdir data; echo 1 >data/a; ln -s data out", "out/a"), writing("exit 9"))
	r.expectReuse(0, false)
	_, err := os.Stat(filepath.Join(r.cmd.Dir, "data", "a"))
	must(t, err)
}

func TestFailedAttemptEndsItsSharedPodWithItsExitCode(t *testing.T) {
	newSharedRig(t, writing("true"), writing("exit 3"), writing("exit 9")).expectReuse(3, true, false)
}

func TestVariableThatCannotBeSetFailsItsAttemptByName(t *testing.T) {
	task := writing("true")
	task.Env = []*executorv1.Variable{{Name: "BAD", Value: "a\x00b"}}
	report := newSharedRig(t, task).expectReuse(126, false)[0]
	if report.GetCause() != landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED || !strings.Contains(report.GetMessage(), `env "BAD"`) {
		t.Errorf("got %v", report)
	}
}

func TestIdleExecutorLeavesQuietlyOnASignal(t *testing.T) {
	r := newSharedRig(t, writing("true"), nil)
	r.start()
	eventually(t, "the second claim", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.nonces) == 2
	})
	must(t, r.cmd.Process.Signal(syscall.SIGTERM))
	r.expectReuse(0, true)
}

func TestNextAttemptIsNotInTheLastOnesTrace(t *testing.T) {
	traced := writing(`[ "$TRACEPARENT" = span ]`)
	traced.Traceparent, traced.Env = "span", []*executorv1.Variable{{Name: "TRACEPARENT", Value: "step"}}
	r := newSharedRig(t, traced, writing(`[ "$TRACEPARENT" = pod ]`))
	r.cmd.Env = append(r.cmd.Env, "TRACEPARENT=pod")
	reports := r.expectReuse(0, true, true)
	if timing := reports[0].GetTiming(); timing.GetCommand() == nil || timing.GetInputs() != nil || timing.GetOutputs() != nil || reports[1].GetTiming() != nil {
		t.Errorf("got %v", reports)
	}
}
