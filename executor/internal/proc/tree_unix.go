//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
)

// ErrTooLong is the error of a command line that is too large to run.
var ErrTooLong error = unix.E2BIG

// DefaultPath is what container runtimes give an image that sets none.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Tree is a command and its descendants.
type Tree struct {
	pid    int
	exited chan int64
	closed chan struct{}
	pipes  []*pipe
}

// Start runs a command in a process group of its own, with this process's environment and directory.
// The writers' errors are ignored.
func Start(line argv.Line, stdin *os.File, stdout, stderr io.Writer) (*Tree, error) {
	var pipes []*pipe
	files := []uintptr{stdin.Fd()}
	for _, to := range []io.Writer{stdout, stderr} {
		read, write, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer write.Close()
		pipes = append(pipes, startPipe(read, to))
		files = append(files, write.Fd())
	}
	return start(line, files, pipes, &syscall.SysProcAttr{Setpgid: true, Foreground: stdin == os.Stdin && ownsTerminal()})
}

func start(line argv.Line, files []uintptr, pipes []*pipe, sys *syscall.SysProcAttr) (*Tree, error) {
	program, err := lookPath(line[0].Text)
	if err != nil {
		return nil, err
	}
	t := &Tree{exited: make(chan int64, 1), closed: make(chan struct{}), pipes: pipes}
	SignalWhenOrphaned(sys, unix.SIGKILL)
	defer raiseOOMScore()()
	if t.pid, err = syscall.ForkExec(program, line.Strings(), &syscall.ProcAttr{Env: os.Environ(), Files: files, Sys: sys}); err != nil {
		return nil, execError(program, err)
	}
	go t.wait()
	go forwardUserSignals(t)
	return t, nil
}

// Exited delivers the command's exit code, once.
func (t *Tree) Exited() <-chan int64 { return t.exited }

// Signal reaches the command's process group, if any of it is left.
func (t *Tree) Signal(signal os.Signal) {
	if number, ok := signal.(syscall.Signal); ok {
		_ = unix.Kill(-t.pid, number)
	}
}

// Kill stops the command, even if it has left its process group.
func (t *Tree) Kill() {
	t.Signal(unix.SIGKILL)
	_ = unix.Kill(t.pid, unix.SIGKILL)
}

// Close kills what the exited command left running, and returns once the writers have all its output.
func (t *Tree) Close() {
	defer close(t.closed)
	awaitEOF(t.pipes)
	t.Signal(unix.SIGKILL)
	KillDescendants()
	for _, p := range t.pipes {
		p.finish()
	}
}

// wait is the only waiter while the command lives, so it reaps orphans as well.
func (t *Tree) wait() {
	for {
		if pid, code, err := Reap(); pid == t.pid || err != nil {
			t.exited <- code
			return
		}
	}
}

// lookPath searches as a container runtime does, which allows relative directories in PATH.
func lookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	dirs := os.Getenv("PATH")
	if dirs == "" {
		dirs = DefaultPath
	}
	for _, dir := range filepath.SplitList(dirs) {
		if dir == "" {
			dir = "."
		}
		if program, err := exec.LookPath(dir + "/" + name); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%q: %w (%s)", name, exec.ErrNotFound, dirs)
}

func execError(program string, err error) error {
	if _, statErr := os.Stat(program); statErr == nil && errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("%q is there, but its interpreter or loader is not: %w", program, err)
	}
	return fmt.Errorf("%q: %w", program, err)
}

// ownsTerminal is true in a container with `tty`, whose command may read only from the foreground.
func ownsTerminal() bool {
	foreground, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}
