//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
)

// Terminal is the keyboard's end of a pseudo-terminal.
type Terminal struct{ *os.File }

// HasTerminals reports whether StartOnTerminal can make one.
func HasTerminals() bool {
	master, slave, err := pty.Open()
	if err == nil {
		_, _ = master.Close(), slave.Close()
	}
	return err == nil
}

// StartOnTerminal is Start in a session of its own, with a new terminal for all three streams.
func StartOnTerminal(line argv.Line, columns, rows uint32, screen io.Writer) (*Tree, Terminal, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, Terminal{}, fmt.Errorf("make a terminal: %w", err)
	}
	defer master.Close()
	defer slave.Close()
	// A pipe's read must be one that a deadline can end, which that of the library's file is not.
	descriptor, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(descriptor, true)
	}
	if err != nil {
		return nil, Terminal{}, fmt.Errorf("make a terminal: %w", err)
	}
	terminal := Terminal{os.NewFile(uintptr(descriptor), master.Name())}
	terminal.Resize(columns, rows)
	files := []uintptr{slave.Fd(), slave.Fd(), slave.Fd()}
	tree, err := start(line, files, []*pipe{startPipe(terminal.File, screen)}, &syscall.SysProcAttr{Setsid: true, Setctty: true})
	return tree, terminal, err
}

// Resize does nothing once the terminal has been closed.
func (t Terminal) Resize(columns, rows uint32) {
	if raw, err := t.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)})
		})
	}
}
