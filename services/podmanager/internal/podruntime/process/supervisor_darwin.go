package process

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// detach gives the supervisor the lock, and puts it in a session of its own, out of reach of Ctrl-C.
func detach(supervisor *exec.Cmd, lock *os.File, _ startup.Plan) {
	supervisor.ExtraFiles, supervisor.SysProcAttr = []*os.File{lock}, &syscall.SysProcAttr{Setsid: true}
}

// killMarked kills the processes of a pod whose supervisor did not live to do so. It knows them by
// their environment, since a recorded process ID may be somebody else's by now.
func killMarked(uid string) {
	mark := []byte(envPodUID + "=" + uid + "\x00")
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range processes {
		pid := int(processes[i].Proc.P_pid)
		if argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid); bytes.Contains(argsAndEnv, mark) {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}
