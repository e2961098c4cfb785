package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// ErrTooLong is the error of a command line that is too large to run.
var ErrTooLong = errors.New("the command line is too long")

// maxLine is the most UTF-16 units that CreateProcess takes.
const maxLine = 32766

// Tree is a command and its descendants.
type Tree struct {
	job     *Job
	command *Process
	exited  chan int64
	pipes   []*pipe
}

// Start runs a command in a job of its own, with this process's environment and directory.
// The writers' errors are ignored.
func Start(line argv.Line, stdin *os.File, stdout, stderr io.Writer) (*Tree, error) {
	c, err := commandFor(line)
	if err != nil {
		return nil, err
	}
	t := &Tree{exited: make(chan int64, 1)}
	c.Streams[0] = stdin
	if _, err := stdin.Stat(); err != nil { // A container may be given none.
		if c.Streams[0], err = os.Open(os.DevNull); err != nil {
			return nil, err
		}
		defer c.Streams[0].Close()
	}
	for i, to := range []io.Writer{stdout, stderr} {
		read, write, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer write.Close()
		t.pipes = append(t.pipes, startPipe(read, to))
		c.Streams[i+1] = write
	}
	if t.job, err = NewJob(); err != nil {
		return nil, err
	}
	if t.command, err = t.job.Start(c); err != nil {
		t.job.Close()
		return nil, fmt.Errorf("%s: %w", c.Program, err)
	}
	go func() { t.exited <- t.command.Wait() }()
	return t, nil
}

// Exited delivers the command's exit code, once.
func (t *Tree) Exited() <-chan int64 { return t.exited }

// Signal sends Ctrl-C, which is all that Windows lets one process send to a whole tree.
func (t *Tree) Signal(os.Signal) { t.command.Interrupt() }

// Kill stops the command and its descendants.
func (t *Tree) Kill() { t.job.Kill() }

// Close kills what the exited command left running, and returns once the writers have all its output.
func (t *Tree) Close() {
	awaitEOF(t.pipes)
	t.job.Close()
	t.command.release()
	for _, p := range t.pipes {
		p.finish()
	}
}

func commandFor(line argv.Line) (c Command, err error) {
	if c.Program, err = lookPath(startup.LocalPath(line[0].Text)); err != nil {
		return c, err
	}
	if c.Line, err = line.ForWindows(c.Program); err != nil {
		return c, err
	}
	if len(utf16.Encode([]rune(c.Line))) > maxLine {
		return c, ErrTooLong
	}
	if argv.IsBatchFile(c.Program) {
		system, err := windows.GetSystemDirectory()
		c.Program = filepath.Join(system, "cmd.exe")
		return c, err
	}
	return c, nil
}

// lookPath searches as Windows does, which includes the current directory and the system's own.
func lookPath(name string) (string, error) {
	program, err := exec.LookPath(name)
	if system, _ := windows.GetSystemDirectory(); errors.Is(err, exec.ErrNotFound) && filepath.Base(name) == name {
		if program, err := exec.LookPath(filepath.Join(system, name)); err == nil {
			return program, nil
		}
	}
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	return filepath.Abs(program)
}
