package harness

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// clockTick is the unit of the times in Linux's /proc.
const clockTick = 10 * time.Millisecond

// CPU is the CPU time that the process has used. It needs Linux.
func (p *Process) CPU(t testing.TB) time.Duration {
	t.Helper()
	const userField = 11 // counted from the end of the program's name
	var user, system int64
	_, err := fmt.Sscan(strings.Join(strings.Fields(p.procAfter(t, "stat", ") "))[userField:], " "), &user, &system)
	Check(t, err)
	return time.Duration(user+system) * clockTick
}

// PeakMegabytes is the most memory that the process has had resident. It needs Linux.
func (p *Process) PeakMegabytes(t testing.TB) float64 {
	t.Helper()
	var kibibytes float64
	_, err := fmt.Sscan(p.procAfter(t, "status", "VmHWM:"), &kibibytes)
	Check(t, err)
	return kibibytes * 1024 / 1e6
}

func (p *Process) procAfter(t testing.TB, file, marker string) string {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.command.Process.Pid, file))
	Check(t, err)
	_, rest, _ := strings.Cut(string(text), marker)
	return rest
}

// StartIdle runs a whole server with default settings, but for its directory and ports.
func StartIdle(t testing.TB) *Process {
	t.Helper()
	return startProcess(t, "all", "", []string{
		"--runtime", "process", "--data-dir", t.TempDir(), "--listen", rpctest.FreeAddress(t), "--collector-listen", rpctest.FreeAddress(t),
	})
}
