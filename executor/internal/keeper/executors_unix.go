//go:build unix

package keeper

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

const (
	lockDescriptor = 3
	symlinkAdvice  = "mount the volume where you may write, such as under /tmp"
)

// executors are a pod's processes.
type executors struct {
	plan startup.Plan

	mu       sync.Mutex
	children map[int]child      // by process ID
	writers  map[string]*writer // by container
}

func newExecutors(plan startup.Plan) (*executors, error) {
	syscall.CloseOnExec(lockDescriptor)
	return &executors{plan: plan, children: make(map[int]child), writers: make(map[string]*writer)}, nil
}

func (e *executors) start(c startup.Container, subcommands ...string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.spawn(c, subcommands)
}

// wait returns the next death, of which one must be due. It reaps orphans meanwhile.
func (e *executors) wait() death {
	for {
		pid, code, _ := proc.Reap()
		e.mu.Lock()
		dead, found := e.children[pid]
		delete(e.children, pid)
		e.mu.Unlock()
		if found {
			return death{dead, code}
		}
	}
}

func (e *executors) terminate() { e.signal(syscall.SIGTERM) }

func (e *executors) kill() { e.signal(syscall.SIGKILL) }

func (e *executors) signal(signal syscall.Signal) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for pid := range e.children {
		_ = syscall.Kill(pid, signal) // It may have just exited.
	}
}

// writeBack is for a container whose executor has died, and may not have asked for it.
func (e *executors) writeBack(container string) error {
	if e.writers[container] == nil {
		return nil
	}
	result := e.writers[container].writeBack()
	for _, note := range result.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if result.Failure != "" {
		return errors.New(result.Failure)
	}
	return nil
}

// close leaves no process of the pod, and none of its files unwritten.
func (e *executors) close() {
	proc.KillDescendants()
	for container := range e.writers {
		_ = e.writeBack(container) // Its step has failed already, if anything is left to do.
	}
}
