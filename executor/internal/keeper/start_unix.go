//go:build unix

package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// launch is how an executor is started, with paths as its container sees them.
type launch struct {
	argv    []string
	env     []string
	dir     string
	scratch string
	// writer is nil unless the container is isolated.
	writer *writer
}

// spawn starts a container's processes. A mount namespace belongs to a thread, so each container
// gets one of its own, which never runs anything else.
func (e *executors) spawn(c startup.Container, subcommands []string) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		started <- e.spawnOnThisThread(c, subcommands)
		select {} // The executor takes the end of this thread for the end of the keeper.
	}()
	return <-started
}

func (e *executors) spawnOnThisThread(c startup.Container, subcommands []string) error {
	l := launch{argv: slices.Clone(e.plan.Executor), env: environment(c), dir: c.WorkingDir, scratch: c.Scratch}
	if e.plan.Isolate {
		if err := isolate(c, filepath.Join(e.plan.Dir, startup.DataDir, "private", c.Name), &l); err != nil {
			return err
		}
	}
	for _, subcommand := range subcommands {
		pid, err := l.fork(subcommand)
		if err != nil {
			return err
		}
		e.children[pid] = child{c.Name, subcommand}
	}
	e.writers[c.Name] = l.writer
	return nil
}

func (l launch) fork(subcommand string) (int, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	env, files := slices.Concat(l.env, []string{startup.EnvScratch + "=" + l.scratch}), []uintptr{null.Fd(), os.Stdout.Fd(), os.Stderr.Fd()}
	if l.writer != nil && subcommand == startup.RunCommand {
		conn, err := l.writer.listen()
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		env, files = append(env, startup.EnvSupervisor+"="+strconv.Itoa(len(files))), append(files, conn.Fd())
	}
	sys := &syscall.SysProcAttr{}
	proc.SignalWhenOrphaned(sys, syscall.SIGTERM)
	pid, err := syscall.ForkExec(l.argv[0], append(l.argv, subcommand), &syscall.ProcAttr{Dir: l.dir, Env: env, Files: files, Sys: sys})
	if errors.Is(err, proc.ErrTooLong) {
		return 0, envTooLarge(l.env)
	} else if err != nil {
		return 0, fmt.Errorf("start %s in %q: %w", l.argv[0], cmp.Or(l.dir, "."), err)
	}
	return pid, nil
}

func envTooLarge(env []string) error {
	name, value, _ := strings.Cut(slices.MaxFunc(env, func(a, b string) int { return cmp.Compare(len(a), len(b)) }), "=")
	return fmt.Errorf("its environment is too large for the operating system, and the longest part is env %s, of %d bytes: "+
		"put large values in a script's `source` or in a file", name, len(value))
}
