package supervisor

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/windows"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// processes are a pod's executors. They are in one job, so none outlives the supervisor.
type processes struct {
	plan    startup.Plan
	job     *proc.Job
	started []*proc.Process
	exits   chan exit
}

func newProcesses(plan startup.Plan) (*processes, error) {
	job, err := proc.NewJob()
	return &processes{plan: plan, job: job, exits: make(chan exit)}, err
}

func (p *processes) start(c startup.Container, subcommands ...string) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	for _, subcommand := range subcommands {
		process, err := p.job.Start(proc.Command{
			Program: p.plan.Executor[0],
			Line:    windows.ComposeCommandLine(append(p.plan.Executor, subcommand)),
			Env:     append(environment(c), startup.EnvScratch+"="+c.Scratch),
			Dir:     c.WorkingDir,
			Streams: [3]*os.File{null, os.Stdout, os.Stderr},
		})
		if err != nil {
			return fmt.Errorf("start %s in %s: %w", p.plan.Executor[0], cmp.Or(c.WorkingDir, "."), err)
		}
		p.started = append(p.started, process)
		go func() { p.exits <- exit{child{c.Name, subcommand}, process.Wait()} }()
	}
	return nil
}

// wait returns the next exit. A process must be running.
func (p *processes) wait() exit { return <-p.exits }

func (p *processes) terminate() {
	for _, process := range p.started {
		process.Interrupt()
	}
}

func (p *processes) kill() { p.job.Kill() }

// writeBack has nothing to do where no container is isolated.
func (*processes) writeBack(string) error { return nil }

// close kills what is left of the pod.
func (p *processes) close() { p.job.Close() }
