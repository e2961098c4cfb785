package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Init makes this process the parent of its descendants' orphans, and hides its memory and
// environment from other processes of the same user.
func Init() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("protect this process's memory: %w", err)
	}
	// Some emulators lack subreapers. PID 1 needs none, and others still have the process group.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return nil
}

// SignalWhenOrphaned has a child signalled when the thread that started it ends.
func SignalWhenOrphaned(child *syscall.SysProcAttr, signal syscall.Signal) {
	child.Pdeathsig = signal
}

// leftovers lists this process's children. Their IDs cannot be reused until it reaps them.
func leftovers(hasChildren bool) []int {
	if !hasChildren {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	var children []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && parentOf(pid) == os.Getpid() {
			children = append(children, pid)
		}
	}
	return children
}

func parentOf(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The line starts "pid (name) state parent", and the name may hold anything.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}
