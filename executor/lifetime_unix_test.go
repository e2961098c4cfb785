//go:build unix

package executor

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const exitsOnTerm = "trap 'echo bye; exit 0' TERM; echo ready; while :; do sleep 0.05; done"

var (
	errOutage  = status.Error(codes.Unavailable, "the database is down")
	errRefused = status.Error(codes.FailedPrecondition, "the attempt has ended")
)

func TestClaimAndReportAreRepeatedThroughAnOutage(t *testing.T) {
	r := newRig(t, shell("echo once"))
	r.claimErrors, r.completeErrors = []error{errOutage, status.Error(codes.Internal, "oops")}, []error{errOutage}
	r.expectSuccess()
	if len(r.nonces) != 3 || len(slices.Compact(r.nonces)) != 1 || len(r.reports) != 2 {
		t.Errorf("got nonces %q and %d reports", r.nonces, len(r.reports))
	}
	if r.logText() != "once\n" || !strings.Contains(r.stderr.String(), "the database is down") {
		t.Errorf("log %q, stderr %q", r.logText(), &r.stderr)
	}
}

func TestRefusedClaimStartsNothing(t *testing.T) {
	for _, code := range []codes.Code{codes.FailedPrecondition, codes.PermissionDenied, codes.NotFound} {
		t.Run(code.String(), func(t *testing.T) {
			r := newRig(t, shell("echo started"))
			r.claimErrors = []error{status.Error(code, "not yours")}
			if exit, reports := r.wait(); exit != 125 || len(reports) > 0 || r.stdout.Len() > 0 {
				t.Errorf("exit code %d, reports %v, stdout %q", exit, reports, &r.stdout)
			}
		})
	}
}

func TestStopLetsTheCommandCleanUp(t *testing.T) {
	r := newRig(t, shell(exitsOnTerm))
	r.startUntil("ready")
	r.beats <- nil
	r.expect(0, landfallv1.Cause_CAUSE_CANCELLED, "Stopped")
	if !strings.Contains(r.logText(), "bye") {
		t.Errorf("log %q", r.logText())
	}
}

func TestStopKillsAfterTheGracePeriod(t *testing.T) {
	r := newRig(t, shell("trap '' TERM; echo ready; sleep 600"))
	r.task.GracePeriod = durationpb.New(50 * time.Millisecond)
	r.startUntil("ready")
	r.beats <- nil
	r.expect(137, landfallv1.Cause_CAUSE_CANCELLED, "exit code 137")
}

func TestLostAttemptKillsTheCommand(t *testing.T) {
	r := newRig(t, shell(exitsOnTerm))
	r.startUntil("ready")
	r.beats <- errOutage
	r.beats <- errRefused
	if exit, reports := r.wait(); exit != 125 || len(reports) > 0 || !strings.Contains(r.stderr.String(), "the attempt has ended") {
		t.Errorf("exit code %d, reports %v, stderr %q", exit, reports, &r.stderr)
	}
}

func TestUnaskedSignalIsNeverASuccess(t *testing.T) {
	r := newRig(t, shell(exitsOnTerm))
	r.startUntil("ready")
	must(t, r.cmd.Process.Signal(syscall.SIGTERM))
	r.expect(0, landfallv1.Cause_CAUSE_INTERRUPTED, "SIGTERM")
}

func TestStuckCollectorCostsTheOldestLinesAndBlocksNothing(t *testing.T) {
	const printed = 30_000_000
	r := newRig(t, shell("yes "+strings.Repeat("x", 999)+" | head -c 30000000; echo last"))
	r.stuckLogs, r.cmd.Stdout = true, nil
	r.expectSuccess()
	if log := r.logText(); len(log) > 18<<20 || !strings.HasSuffix(log, "x\nlast\n") || r.logEnd != printed+5 {
		t.Errorf("kept %d bytes, and the offsets end at %d", len(log), r.logEnd)
	}
}
