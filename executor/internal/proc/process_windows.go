package proc

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// Process is one that a Job has started. While its handle is open, its ID is not reused.
type Process struct {
	id          uint32
	handle      windows.Handle
	interrupted bool
}

// Wait returns all 32 bits of the exit code. It only reads the handle, so it cannot miss an exit.
func (p *Process) Wait() int64 {
	var code uint32
	if _, err := windows.WaitForSingleObject(p.handle, windows.INFINITE); err != nil {
		return -1
	}
	if err := windows.GetExitCodeProcess(p.handle, &code); err != nil {
		return -1
	}
	return int64(code)
}

// Interrupt has Ctrl-C sent to every process on this one's console, without waiting for that. The
// sender must join the console, and so loses its own console and its signal handlers, so it is a
// second copy of this program: the same arguments, with InterruptCommand for the last.
func (p *Process) Interrupt() {
	p.interrupted = true
	self, err := os.Executable()
	if err != nil {
		return
	}
	sender := exec.Command(self, slices.Concat(os.Args[1:len(os.Args)-1], []string{InterruptCommand, strconv.Itoa(int(p.id))})...)
	sender.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	go func() { _ = sender.Run() }() // If it fails, the kill after the grace period still comes.
}

// release keeps the handle if a sender of Ctrl-C may still use the ID.
func (p *Process) release() {
	if !p.interrupted {
		_ = windows.CloseHandle(p.handle)
	}
}
