package process

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// EnvIsolation, when it is "off", makes steps lock their paths, and so run one at a time, even where they could be isolated.
const EnvIsolation = "LANDFALL_ISOLATION"

// startSupervisor sends the plan through a pipe, so that the token and the variables never touch the disk.
func startSupervisor(plan startup.Plan, lock *os.File) (*exec.Cmd, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(plan); err != nil {
		return nil, err
	}
	stderr, err := os.OpenFile(filepath.Join(plan.Dir, stderrFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	argv := slices.Concat(plan.Executor, []string{startup.SuperviseCommand})
	supervisor := exec.Command(argv[0], argv[1:]...)
	supervisor.Env, supervisor.Stdin, supervisor.Stderr = minimalEnv().List(), &encoded, stderr
	detach(supervisor, lock, plan)
	if plan.EndsWithInput {
		supervisor.Stdin = nil
		input, err := supervisor.StdinPipe() // It is closed by Wait, or by the end of this process.
		if err != nil {
			return nil, err
		}
		go func() { _, _ = encoded.WriteTo(input) }() // A supervisor that gets no plan says so.
	}
	return supervisor, supervisor.Start()
}

func (r *Runtime) commandLine(subcommand string) []string {
	return slices.Concat(r.options.Command, []string{subcommand})
}

func (r *Runtime) probeIsolation() bool {
	if runtime.GOOS != "linux" || os.Getenv(EnvIsolation) == "off" {
		return false
	}
	err := r.tryIsolation()
	if err != nil {
		slog.Info("steps that declare the same path will run one at a time, since they cannot be isolated here", "reason", err)
	}
	return err == nil
}

func (r *Runtime) tryIsolation() error {
	return tryPod(r.root, startup.Plan{Executor: r.options.Command, Isolate: true})
}

// tryPod starts a pod in a new directory under root. Its executor, having no attempt, exits at once.
func tryPod(root string, plan startup.Plan) error {
	d := directory(filepath.Join(root, trashPrefix+rand.Text()))
	defer discard(string(d))
	lock, err := d.create()
	if err != nil {
		return err
	}
	defer lock.Close()
	c := startup.Container{Name: "probe", Env: minimalEnv().List(), Scratch: string(d)}
	if plan.Isolate {
		c.Mounts = []startup.Mount{{Source: string(d), Target: "/.landfall/probe", ReadOnly: true}}
	}
	plan.Dir, plan.Containers = string(d), []startup.Container{c}
	supervisor, err := startSupervisor(plan, lock)
	if err == nil {
		err = supervisor.Wait()
	}
	if err != nil {
		return err
	}
	s, err := d.snapshot()
	if err == nil && !s.Started {
		return errors.New(s.Failure)
	}
	return err
}
