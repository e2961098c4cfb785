// Package supervisor runs one pod of the process runtime, as the kubelet and the container runtime
// would: it puts the pod's paths in place, starts its executors, records how they exit, and kills
// whatever they leave. It is a process of its own, so all that goes on while the server is down.
//
// A container gets its paths from package mountns where it can be isolated, and otherwise from pathlock.
// In a confined pod, mountns or else package landlock also keeps it from writing anywhere else.
package supervisor

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/supervisor/mountns"
	"github.com/landfall-workflows/landfall/executor/internal/supervisor/pathlock"
	"github.com/landfall-workflows/landfall/executor/startup"
)

const (
	pollInterval = 100 * time.Millisecond
	// reportTime is what executors get beyond the grace period, to say how their commands ended.
	reportTime = time.Second
)

type pod struct {
	plan      startup.Plan
	status    startup.Status
	processes *processes
}

// child is a run of one of the executor's subcommands in a container.
type child struct{ container, subcommand string }

type exit struct {
	child
	code int64
}

// Run carries out the plan that input holds.
func Run(input io.Reader) error {
	signals := proc.Interrupts()
	if err := proc.Init(); err != nil {
		return err
	}
	var p pod
	if err := gob.NewDecoder(input).Decode(&p.plan); err != nil {
		return fmt.Errorf("read the pod's plan: %w", err)
	}
	normalize(p.plan.Init)
	normalize(p.plan.Containers)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		awaitStop(p.plan.Dir, signals)
		stop()
	}()
	if dir := p.plan.Dir; p.plan.EndsWithInput {
		go func() {
			_, _ = io.Copy(io.Discard, input)
			_ = os.WriteFile(filepath.Join(dir, startup.KillFile), nil, 0o600) // Without it, the pod gets its grace period.
			stop()
		}()
	}
	if err := p.run(ctx); err != nil {
		p.status.Failure = err.Error()
	}
	p.status.Done = true
	return p.writeStatus()
}

// normalize puts each mount before those inside it, and keeps only the outputs that would be written
// among the host's own files.
func normalize(containers []startup.Container) {
	for i := range containers {
		c, mounted := &containers[i], []string{"/proc", "/sys"}
		slices.SortStableFunc(c.Mounts, func(a, b startup.Mount) int { return cmp.Compare(a.Target, b.Target) })
		for _, m := range c.Mounts {
			mounted = append(mounted, m.Target)
		}
		c.Outputs = slices.DeleteFunc(c.Outputs, func(path string) bool { return files.Within(path, mounted...) })
	}
}

func awaitStop(dir string, signals <-chan os.Signal) {
	for files.Exists(dir) && !files.Exists(filepath.Join(dir, startup.StopFile)) {
		select {
		case <-signals:
			return
		case <-time.After(pollInterval):
		}
	}
}

func (p *pod) run(ctx context.Context) (err error) {
	if p.plan.Confinement != nil {
		undo, err := confinePod(p.plan)
		if err != nil {
			return fmt.Errorf("confine the pod: %w", err)
		}
		defer undo()
	}
	if !p.plan.Isolate {
		var paths pathlock.Set
		defer paths.Release()
		err := paths.Acquire(ctx, slices.Concat(p.plan.Init, p.plan.Containers), func(path string) {
			p.status.WaitingFor = path
			_ = p.writeStatus() // Only the last status matters.
		})
		if err != nil {
			return err
		}
	}
	if p.processes, err = newProcesses(p.plan); err != nil {
		return err
	}
	defer p.processes.close()
	if p.plan.Stage != nil {
		if err := p.runStage(ctx, p.plan.Stage); err != nil {
			return err
		}
	}
	for _, c := range p.plan.Init {
		if err := p.runInit(ctx, c); err != nil {
			return fmt.Errorf("init container %q: %w", c.Name, err)
		}
		if ctx.Err() != nil || p.status.InitCode != 0 {
			return ctx.Err()
		}
	}
	return p.runContainers(ctx)
}

// runStage does what Landfall's init container does in a cluster.
func (p *pod) runStage(ctx context.Context, stage *startup.Stage) error {
	p.status = startup.Status{Staging: true}
	_ = p.writeStatus() // Only the last status matters.
	ended := make(chan error)
	go func() {
		runtime.LockOSThread() // It may be confined, and then must run nothing else.
		ended <- p.runStageOnThisThread(ctx, stage)
	}()
	if err := <-ended; err != nil {
		return fmt.Errorf("fetch the input artifacts: %w", err)
	}
	for _, source := range stage.Sources {
		if files.Exists(source) {
			continue
		}
		if err := os.MkdirAll(source, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (p *pod) runStageOnThisThread(ctx context.Context, stage *startup.Stage) error {
	process := mountns.Process{Argv: stage.Command, Env: stage.Env, Scratch: p.plan.Containers[0].Scratch}
	if p.plan.Confinement != nil { // An earlier step may have left a link in a volume.
		c := startup.Container{Name: ".stage"}
		for _, dir := range stage.Dirs {
			c.Mounts = append(c.Mounts, startup.Mount{Source: dir, Target: files.Resolve(dir)})
		}
		if err := confine(p.plan, c, &process); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, process.Argv[0], process.Argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = process.Env, process.Dir, os.Stdout, os.Stderr
	return cmd.Run()
}

// runInit returns when the init container has exited.
func (p *pod) runInit(ctx context.Context, c startup.Container) error {
	if err := p.processes.start(c, startup.InitCommand); err != nil {
		return err
	}
	p.status = startup.Status{Init: c.Name}
	p.wait(ctx, func(e exit) bool {
		p.status.InitCode = e.code
		return true
	})
	return p.processes.writeBack(c.Name)
}

// runContainers returns when every executor has exited.
func (p *pod) runContainers(ctx context.Context) error {
	started := startup.Status{Started: true}
	for _, c := range p.plan.Containers {
		subcommands := []string{startup.RunCommand}
		if c.Errand != nil {
			subcommands, started.Unready = append(subcommands, startup.ProbeCommand), append(started.Unready, c.Name)
		}
		if err := p.processes.start(c, subcommands...); err != nil {
			return fmt.Errorf("container %q: %w", c.Name, err)
		}
	}
	p.status = started
	p.wait(ctx, func(e exit) bool {
		if e.subcommand == startup.RunCommand {
			p.status.Exits = append(p.status.Exits, startup.Exit{Container: e.container, Code: e.code, Time: time.Now()})
		} else if e.code == 0 {
			p.status.Unready = slices.DeleteFunc(p.status.Unready, func(name string) bool { return name == e.container })
		}
		return len(p.status.Exits) == len(p.plan.Containers)
	})
	return nil
}

// wait hands each exit to record, until that says it was the last. If ctx ends, it stops the pod.
func (p *pod) wait(ctx context.Context, record func(exit) (last bool)) {
	exits := make(chan exit)
	awaitExit := func() { exits <- p.processes.wait() }
	go awaitExit()
	var kill <-chan struct{}
	for stop := ctx.Done(); ; {
		_ = p.writeStatus() // Only the last status matters.
		select {
		case e := <-exits:
			if record(e) {
				return
			}
			go awaitExit()
		case <-stop:
			stop, kill = nil, p.startGracePeriod()
			p.processes.terminate()
		case <-kill:
			kill = nil
			p.processes.kill()
		}
	}
}

func (p *pod) startGracePeriod() (over chan struct{}) {
	over, deadline := make(chan struct{}), time.Now().Add(p.plan.GracePeriod+reportTime)
	go func() {
		for time.Now().Before(deadline) && !files.Exists(filepath.Join(p.plan.Dir, startup.KillFile)) {
			time.Sleep(pollInterval)
		}
		close(over)
	}()
	return over
}

func (p *pod) writeStatus() error {
	data, err := json.Marshal(p.status)
	if err != nil {
		return err
	}
	path := filepath.Join(p.plan.Dir, startup.StatusFile)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return robustio.Rename(path+".new", path) // Windows refuses while the server reads the old one.
}

// privateDir holds the files that only a container sees.
func privateDir(plan startup.Plan, c startup.Container) string {
	return filepath.Join(plan.Dir, startup.DataDir, "private", c.Name)
}

func environment(c startup.Container) []string {
	if c.Errand == nil {
		return c.Env
	}
	localTask, _ := json.Marshal(c.Errand) // It holds nothing that JSON cannot.
	return append(c.Env, startup.EnvLocalTask+"="+string(localTask))
}
