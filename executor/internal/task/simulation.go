package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/landfall-workflows/landfall/executor/internal/artifacts"
	"github.com/landfall-workflows/landfall/executor/internal/outputs"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// exitKilled is as if SIGKILL had ended the command.
const exitKilled = 137

// SimulatedCommand is what a command that never ran is said to have done.
type SimulatedCommand struct {
	ExitCode int64
	// Cause is what happened to it, if that is more than its exit, and Detail is the system's words for that.
	// An executor can tell of OOM_KILLED, COMMAND_NOT_STARTED, CANCELLED, INTERRUPTED, INPUT and OUTPUT.
	Cause  landfallv1.Cause
	Detail string
	// Dependency is the container whose failure kept it from starting.
	Dependency *executorv1.FailedDependency

	Stdout string
	// Parameters and Artifacts are the output files that it wrote, by the outputs' names.
	Parameters map[string]string
	Artifacts  map[string]bool
	// Action is the toolbox's outcome, if the task is an action.
	Action startup.Outcome
}

// Report is the one that an executor would make of the command.
func (c SimulatedCommand) Report(task *executorv1.Task) *executorv1.Report {
	a := attempt{task: task}
	a.saved, a.saveErr = artifacts.SaveEach(task.GetArtifacts().GetOutputs(), func(output *executorv1.Transfer) (bool, error) {
		return c.Artifacts[output.GetArtifact().GetName()], nil
	})
	if log := task.GetArtifacts().GetLog(); log != nil {
		a.saved = append(a.saved, log.GetArtifact())
	}
	if c.Cause == landfallv1.Cause_CAUSE_OUTPUT {
		a.saveErr = errors.New(c.Detail)
	}
	if task.GetAction() {
		values, failure, err := outputs.OfOutcome(task, c.Action, maxOutputs)
		return a.reportOf(c.termination(task), values, failure, err)
	}
	var stdout outputs.Capture
	_, _ = stdout.Write([]byte(c.Stdout)) // It never fails.
	values, err := outputs.CollectFrom(task, &stdout, maxOutputs, func(file *executorv1.OutputFile) ([]byte, error) {
		if text, written := c.Parameters[file.GetName()]; written {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
	return a.reportOf(c.termination(task), values, "", err)
}

func (c SimulatedCommand) termination(task *executorv1.Task) termination {
	var end termination
	var usualCode int64
	switch c.Cause {
	case landfallv1.Cause_CAUSE_OOM_KILLED:
		end.outOfMemory, usualCode = true, exitKilled
	case landfallv1.Cause_CAUSE_CANCELLED:
		end.cancelled, usualCode = true, exitStopped
	case landfallv1.Cause_CAUSE_INTERRUPTED:
		end.interruptedBy, usualCode = "SIGTERM", exitStopped
	case landfallv1.Cause_CAUSE_INPUT:
		end.inputErr, usualCode = errors.New(c.Detail), ExitFailure
	case landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED:
		name := "its entry point"
		if len(task.GetCommand()) > 0 {
			name = task.GetCommand()[0]
		}
		return notStarted(fmt.Errorf("%q: %w", name, exec.ErrNotFound))
	default:
		end.dependency, usualCode = c.Dependency, c.Dependency.GetExitCode()
	}
	if end.code = c.ExitCode; end.code == 0 {
		end.code = usualCode
	}
	return end
}
