package keeper

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/windows"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

const symlinkAdvice = "it is a symbolic link, for which Windows wants Developer Mode or an administrator"

// executors are a pod's processes. They are in one job, so none outlives the keeper.
type executors struct {
	plan      startup.Plan
	job       *proc.Job
	processes []*proc.Process
	deaths    chan death
}

func newExecutors(plan startup.Plan) (*executors, error) {
	job, err := proc.NewJob()
	return &executors{plan: plan, job: job, deaths: make(chan death)}, err
}

func (e *executors) start(c startup.Container, subcommands ...string) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	for _, subcommand := range subcommands {
		process, err := e.job.Start(proc.Command{
			Program: e.plan.Executor[0],
			Line:    windows.ComposeCommandLine(append(e.plan.Executor, subcommand)),
			Env:     append(environment(c), startup.EnvScratch+"="+c.Scratch),
			Dir:     c.WorkingDir,
			Streams: [3]*os.File{null, os.Stdout, os.Stderr},
		})
		if err != nil {
			return fmt.Errorf("start %s in %s: %w", e.plan.Executor[0], cmp.Or(c.WorkingDir, "."), err)
		}
		e.processes = append(e.processes, process)
		go func() { e.deaths <- death{child{c.Name, subcommand}, process.Wait()} }()
	}
	return nil
}

// wait returns the next death, of which one must be due.
func (e *executors) wait() death { return <-e.deaths }

func (e *executors) terminate() {
	for _, process := range e.processes {
		process.Interrupt()
	}
}

func (e *executors) kill() { e.job.Kill() }

// writeBack has nothing to do where no container is isolated.
func (*executors) writeBack(string) error { return nil }

// close leaves no process of the pod.
func (e *executors) close() { e.job.Close() }
