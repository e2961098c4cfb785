package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// family is the process IDs of a pod whose command ignores SIGTERM and has a child in another session.
type family struct {
	ref                                  podruntime.Ref
	supervisor, executor, command, child int
}

func (r *rig) startFamily(childPrefix string) family {
	f := family{ref: r.start(step{script: "trap '' TERM; " + childPrefix + ` setsid sh -c 'echo $$ >child; exec sleep 600' & echo $PPID $$ >pids; wait`})}
	_, err := fmt.Sscan(r.awaitFile("pids")+" "+r.awaitFile("child"), &f.executor, &f.command, &f.child)
	must(r.t, err)
	f.supervisor, err = unix.Getsid(f.executor)
	must(r.t, err)
	if ours, _ := unix.Getsid(0); f.supervisor == ours {
		r.t.Fatal("the executor is in the terminal's session")
	}
	return f
}

func (f family) awaitDeath(t *testing.T) {
	for _, pid := range []int{f.supervisor, f.executor, f.command, f.child} {
		eventually(t, "the death of "+strconv.Itoa(pid), func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestDeleteLeavesNoProcess(t *testing.T) {
	r := newRig(t)
	f := r.startFamily("env -i")
	r.deleteAndWait(f.ref)
	f.awaitDeath(t)
}

func TestKillAllReturnsOnceNoProcessOrDirectoryIsLeft(t *testing.T) {
	r := newRig(t)
	f := r.startFamily("env -i")
	must(t, r.KillAll(t.Context()))
	for _, pid := range []int{f.supervisor, f.executor, f.command, f.child} {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d of %+v is alive", pid, f)
		}
	}
	if left, err := os.ReadDir(r.root); len(left) > 0 || err != nil {
		t.Errorf("left behind %v (%v)", left, err)
	}
}

func TestRemovingTheDataDirectoryLeavesNoProcess(t *testing.T) {
	r := newRig(t)
	f := r.startFamily("env -i")
	must(t, r.podDir(f.ref.AttemptID).remove())
	f.awaitDeath(t)
}

func TestKilledExecutorEndsThePodAndLeavesNoProcess(t *testing.T) {
	r := newRig(t)
	f := r.startFamily("env -i")
	must(t, syscall.Kill(f.executor, syscall.SIGKILL))
	state := r.await(f.ref, collectorv1.PodStage_POD_STAGE_DEAD).State
	if state.GetCause() != landfallv1.Cause_CAUSE_EXECUTOR_LOST || state.GetExits()[0].GetExitCode() != 137 {
		t.Errorf("got %v", state)
	}
	f.awaitDeath(t)
}

func TestKillingSupervisorAndExecutorLeavesNoProcess(t *testing.T) {
	r := newRig(t)
	f := r.startFamily("")
	must(t, syscall.Kill(f.executor, syscall.SIGSTOP))
	must(t, syscall.Kill(f.supervisor, syscall.SIGKILL))
	must(t, syscall.Kill(f.executor, syscall.SIGKILL))
	if state := r.await(f.ref, collectorv1.PodStage_POD_STAGE_DEAD).State; state.GetCause() != landfallv1.Cause_CAUSE_EXECUTOR_LOST {
		t.Errorf("got %v", state)
	}
	f.awaitDeath(t)
}

func TestIsolatedCommandGainsNoPrivilegesAndCannotReadItsExecutor(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root has every privilege already")
	}
	r := newIsolatingRig(t)
	script := "id -u; grep CapEff /proc/self/status; ! cat /proc/$PPID/environ 2>/dev/null >out"
	r.expect(r.start(step{script: "touch out; " + script, output: "out"}), fmt.Sprintf("%d\nCapEff:\t0000000000000000", os.Geteuid()))
}

// Root mounts directly and anyone else through a user namespace, so root runs the tests as both.
func TestEverythingWorksForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests run as one already")
	}
	dir := t.TempDir()
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chmod(dir, 0o777))
	binary, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	must(t, os.WriteFile(dir+"/process.test", binary, 0o700))
	must(t, os.Chmod(dir+"/process.test", 0o755))
	tests := exec.CommandContext(t.Context(), dir+"/process.test", "-test.v")
	tests.Dir, tests.Env = dir, append(os.Environ(), "TMPDIR="+dir, "GOTMPDIR="+dir)
	tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	output, err := tests.CombinedOutput()
	t.Logf("%s", output)
	must(t, err)
}

func TestACopyOfTheDataDirectoryKillsNoProcessOfTheOriginal(t *testing.T) {
	r := newRig(t)
	ref := r.start(step{script: "echo $$ >pid; until test -e go; do sleep 0.01; done; echo unharmed"})
	r.awaitFile("pid")
	options := r.options
	options.DataDir = t.TempDir()
	must(t, exec.Command("cp", "-a", r.root, options.DataDir).Run())
	second, err := New(options)
	must(t, err)
	if pod, err := second.Get(t.Context(), ref); err != nil || !pod.Finished {
		t.Fatalf("the copy sees %+v, %v", pod, err)
	}
	must(t, os.WriteFile("go", nil, 0o600))
	r.expect(ref, "unharmed")
}
