package worker

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
)

var (
	errTime    = fmt.Errorf("%w: an expression may take %s", expression.ErrLimit, TimeLimit)
	errMemory  = fmt.Errorf("%w: an expression may use %d MiB of memory", expression.ErrLimit, memoryLimit>>20)
	errCrashed = fmt.Errorf("%w: it ran out of memory, or made a value that holds itself", expression.ErrLimit)
)

// process is a worker, as the program that started it sees it.
type process struct {
	command   *exec.Cmd
	jobs      *gob.Encoder
	results   *gob.Decoder
	idleTimer *time.Timer
}

func start() (*process, error) {
	program, err := os.Executable()
	if runtime.GOOS == "linux" {
		program, err = "/proc/self/exe", nil // It outlasts the file, which an upgrade replaces.
	}
	command := &exec.Cmd{Path: program, Args: []string{programName}}
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err = cmp.Or(err, inputErr, outputErr); err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a worker for expressions: %w", err)
	}
	return &process{command: command, jobs: gob.NewEncoder(input), results: gob.NewDecoder(output)}, nil
}

// evaluate leaves the worker stopped if it fails.
func (p *process) evaluate(ctx context.Context, job expression.Job) (result expression.Result, err error) {
	stopKilling := context.AfterFunc(ctx, func() { _ = p.command.Process.Kill() })
	if err = p.jobs.Encode(job); err == nil {
		err = p.results.Decode(&result)
	}
	if stopKilling() && err == nil {
		return result, nil
	}
	switch code := p.stop(); {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case code == exitTime:
		return result, errTime
	case code == exitMemory:
		return result, errMemory
	}
	return result, errCrashed
}

// stop returns the worker's exit code.
func (p *process) stop() int {
	_ = p.command.Process.Kill() // It may have exited.
	_ = p.command.Wait()
	return p.command.ProcessState.ExitCode()
}
