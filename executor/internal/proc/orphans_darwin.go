package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Init does nothing: macOS gives every orphan to launchd.
func Init() error { return nil }

// SignalWhenOrphaned does nothing: macOS has no such signal.
func SignalWhenOrphaned(*syscall.SysProcAttr, syscall.Signal) {}

// leftovers lists the other members of the session that this process leads, if it leads one.
func leftovers(bool) []int {
	self := os.Getpid()
	if session, _ := unix.Getsid(0); session != self {
		return nil
	}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var members []int
	for i := range processes {
		pid := int(processes[i].Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && session == self && pid != self && pid > 0 {
			members = append(members, pid)
		}
	}
	return members
}
