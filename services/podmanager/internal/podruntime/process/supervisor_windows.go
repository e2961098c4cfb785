package process

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// detach gives the supervisor the lock and no console, which puts it out of reach of the user's Ctrl-C.
func detach(supervisor *exec.Cmd, lock *os.File, _ startup.Plan) {
	supervisor.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags:              windows.DETACHED_PROCESS,
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(lock.Fd())},
	}
}

// killMarked has nothing to do: a pod's processes are in a job that ends with their supervisor.
func killMarked(string) {}
