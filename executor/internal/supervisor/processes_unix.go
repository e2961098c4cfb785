//go:build unix

package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/supervisor/mountns"
	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/executor/startup"
)

const lockDescriptor = 3

// processes are a pod's executors.
type processes struct {
	plan startup.Plan

	mu         sync.Mutex
	children   map[int]child                // by process ID
	writeBacks map[string]*writeback.Server // by isolated container
}

func newProcesses(plan startup.Plan) (*processes, error) {
	syscall.CloseOnExec(lockDescriptor)
	return &processes{plan: plan, children: map[int]child{}, writeBacks: map[string]*writeback.Server{}}, nil
}

// start starts a container's processes. A mount namespace belongs to a thread, so each container
// gets one of its own, which never runs anything else.
func (p *processes) start(c startup.Container, subcommands ...string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		started <- p.startOnThisThread(c, subcommands)
		select {} // If this thread ended, the executor would be told that its parent had died.
	}()
	return <-started
}

func (p *processes) startOnThisThread(c startup.Container, subcommands []string) (err error) {
	executor := mountns.Process{Argv: slices.Clone(p.plan.Executor), Env: environment(c), Dir: c.WorkingDir, Scratch: c.Scratch}
	var writeBack *writeback.Server
	if p.plan.Confinement != nil {
		err = confine(p.plan, c, &executor)
	} else if p.plan.Isolate {
		writeBack, err = mountns.Enter(c, privateDir(p.plan, c), &executor)
	}
	if err != nil {
		return err
	}
	for _, subcommand := range subcommands {
		pid, err := fork(executor, subcommand, writeBack)
		if err != nil {
			return err
		}
		p.children[pid] = child{c.Name, subcommand}
	}
	p.writeBacks[c.Name] = writeBack
	return nil
}

func fork(executor mountns.Process, subcommand string, writeBack *writeback.Server) (int, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	attr := &syscall.ProcAttr{
		Dir:   executor.Dir,
		Env:   slices.Concat(executor.Env, []string{startup.EnvScratch + "=" + executor.Scratch}),
		Files: []uintptr{null.Fd(), os.Stdout.Fd(), os.Stderr.Fd()},
		Sys:   &syscall.SysProcAttr{},
	}
	if writeBack != nil && subcommand == startup.RunCommand {
		conn, err := writeBack.Connect()
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		attr.Env, attr.Files = append(attr.Env, startup.EnvSupervisor+"="+strconv.Itoa(len(attr.Files))), append(attr.Files, conn.Fd())
	}
	proc.SignalWhenOrphaned(attr.Sys, syscall.SIGTERM)
	pid, err := syscall.ForkExec(executor.Argv[0], append(executor.Argv, subcommand), attr)
	if errors.Is(err, proc.ErrTooLong) {
		return 0, envTooLarge(executor.Env)
	} else if err != nil {
		return 0, fmt.Errorf("start %s in %q: %w", executor.Argv[0], cmp.Or(executor.Dir, "."), err)
	}
	return pid, nil
}

func envTooLarge(env []string) error {
	name, value, _ := strings.Cut(slices.MaxFunc(env, func(a, b string) int { return cmp.Compare(len(a), len(b)) }), "=")
	return fmt.Errorf("its environment is too large for the operating system, and the longest part is env %s, of %d bytes: "+
		"put large values in a script's `source` or in a file", name, len(value))
}

// wait returns the next exit. A process must be running. It reaps orphans meanwhile.
func (p *processes) wait() exit {
	for {
		pid, code, _ := proc.Reap()
		p.mu.Lock()
		exited, found := p.children[pid]
		delete(p.children, pid)
		p.mu.Unlock()
		if found {
			return exit{exited, code}
		}
	}
}

func (p *processes) terminate() { p.signal(syscall.SIGTERM) }

func (p *processes) kill() { p.signal(syscall.SIGKILL) }

func (p *processes) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for pid := range p.children {
		_ = syscall.Kill(pid, signal) // It may have just exited.
	}
}

// writeBack is for a container whose executor has exited, and may not have asked for it.
func (p *processes) writeBack(container string) error {
	if p.writeBacks[container] == nil {
		return nil
	}
	result := p.writeBacks[container].Apply()
	for _, note := range result.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if result.Failure != "" {
		return errors.New(result.Failure)
	}
	return nil
}

// close kills what is left of the pod, and writes back its files.
func (p *processes) close() {
	proc.KillDescendants()
	for container := range p.writeBacks {
		_ = p.writeBack(container) // Its step has failed already, if anything is left to do.
	}
}
