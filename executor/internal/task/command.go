package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
	"github.com/landfall-workflows/landfall/executor/internal/collector"
	"github.com/landfall-workflows/landfall/executor/internal/logs"
	"github.com/landfall-workflows/landfall/executor/internal/oom"
	"github.com/landfall-workflows/landfall/executor/internal/outputs"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// defaultGracePeriod is that of Kubernetes.
	defaultGracePeriod = 30 * time.Second
	// maxOutputs leaves room in a report for the batch of logs that was being sent.
	maxOutputs = collector.MaxPayload - 2<<20
)

// command is a task's command, and what it has printed.
type command struct {
	task    *executorv1.Task
	scratch string
	logs    *logs.Buffer
	result  outputs.Capture
	// script is the path of the task's script, once it is written.
	script string
}

// runWithRetries returns how the command ended the last time, and keeps only that time's result.
// Both of its streams are copied to archivedLog.
func (c *command) runWithRetries(s stops, archivedLog io.Writer) termination {
	pause := func(ctx context.Context) {
		select {
		case <-time.After(c.task.GetRetryPause().AsDuration()):
		case <-ctx.Done():
		}
	}
	for left := c.task.GetRetries(); ; left-- {
		end := c.run(s, archivedLog)
		if left <= 0 || end.code == 0 || end.startErr != nil || end.stopped() {
			return end
		}
		if stopped := s.during(pause); stopped != nil {
			return *stopped
		}
		c.result = outputs.Capture{}
	}
}

// run returns once no process of the command is left, and all its output has been read.
func (c *command) run(s stops, archivedLog io.Writer) termination {
	stdout, stderr := c.logs.Stream(), c.logs.Stream()
	defer stdout.Flush()
	defer stderr.Flush()

	root := os.DirFS("/")
	killsBefore := oom.Kills(root)
	tree, err := c.start(io.MultiWriter(stdout, archivedLog), io.MultiWriter(stderr, archivedLog))
	if err != nil {
		return notStarted(err)
	}
	defer tree.Close()
	grace := defaultGracePeriod
	if c.task.GetGracePeriod() != nil {
		grace = c.task.GetGracePeriod().AsDuration()
	}
	end := s.wait(tree, grace)
	end.outOfMemory = end.code != 0 && oom.Kills(root) > killsBefore
	return end
}

// line returns the command line. The first call writes the script, if there is one.
func (c *command) line() (argv.Line, error) {
	line := argv.Build(c.task.GetCommand(), c.task.GetArgs(), os.LookupEnv)
	if c.script != "" {
		line = line.WithScript(c.script)
	} else if c.task.Script != nil {
		path, err := writeScript(c.scratch, line.ScriptName(), c.task.GetScript())
		if err != nil {
			return nil, fmt.Errorf("write the script: %w", err)
		}
		line, c.script = line.WithScript(path), path
	}
	return line, line.Check()
}

func (c *command) start(stdout, stderr io.Writer) (*proc.Tree, error) {
	line, err := c.line()
	if err != nil {
		return nil, err
	}
	if c.task.GetCaptureResult() {
		stdout = io.MultiWriter(stdout, &c.result)
	}
	// The container's own streams come last, so that a broken one does not keep output from the others.
	tree, err := proc.Start(line, os.Stdin, io.MultiWriter(stdout, os.Stdout), io.MultiWriter(stderr, os.Stderr))
	if errors.Is(err, proc.ErrTooLong) {
		return nil, line.TooLong()
	}
	return tree, err
}

// writeScript leaves the script usable by any user, since the command may change to another.
func writeScript(scratch, name string, source []byte) (string, error) {
	dir, err := os.MkdirTemp(scratch, "task-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, source, 0o600); err != nil {
		return "", err
	}
	return path, errors.Join(os.Chmod(path, 0o755), os.Chmod(dir, 0o755))
}

// outputs returns the result and the output parameters. Unlike a user's command, the toolbox also
// says why it failed.
func (c *command) outputs() (values *landfallv1.Values, failure string, err error) {
	if c.task.GetAction() {
		return outputs.OfAction(c.task, c.script+startup.OutcomeSuffix, maxOutputs)
	}
	values, err = outputs.Collect(c.task, &c.result, maxOutputs)
	return values, "", err
}

// RunInit runs an init container's command for the process runtime, and returns its exit code. All its
// output goes to standard error, which the supervisor keeps.
func RunInit(local startup.LocalTask, signals <-chan os.Signal) (int, error) {
	line := argv.Build(local.Command, local.Args, os.LookupEnv)
	if err := line.Check(); err != nil {
		return 0, err
	}
	tree, err := proc.Start(line, os.Stdin, os.Stderr, os.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return int(notStarted(err).code), nil
	}
	defer tree.Close()
	return int(stops{signals: signals}.wait(tree, defaultGracePeriod).code), nil
}
