package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// The executor's exit codes, for when it has none of the command's to pass on.
const (
	ExitFailure       = 125
	exitCannotExecute = 126
	exitNotFound      = 127
	// exitStopped is as if SIGTERM had ended the command.
	exitStopped = 143
)

// From firstWindowsStatus up, exit codes are crashes and errors that people look up in hexadecimal.
const firstWindowsStatus = 0x80000000

// termination holds the facts about how a command ended, or why it never started.
type termination struct {
	code        int64
	inputErr    error
	dependency  *executorv1.FailedDependency
	startErr    error
	outOfMemory bool
	// Of these two, only the one that came first is set.
	cancelled     bool
	interruptedBy string
	// lost is why the attempt is no longer this executor's.
	lost error
}

func (t *termination) cancel() {
	t.cancelled = t.interruptedBy == ""
}

func (t *termination) interrupt(signal string) {
	if !t.cancelled && t.interruptedBy == "" {
		t.interruptedBy = signal
	}
}

// stopped reports whether a stop ended the command, or was about to.
func (t *termination) stopped() bool {
	return t.cancelled || t.interruptedBy != "" || t.lost != nil
}

// cause picks what to report. An error in the outputs counts only if nothing else went wrong.
func (t *termination) cause(outputErr error) (landfallv1.Cause, string) {
	switch {
	case t.inputErr != nil:
		return landfallv1.Cause_CAUSE_INPUT, t.inputErr.Error()
	case t.dependency != nil:
		return landfallv1.Cause_CAUSE_CHILD_FAILED,
			fmt.Sprintf("Error (exit code %d): dependency %q exited with non-zero code: %[1]d", t.code, t.dependency.GetContainer())
	case t.startErr != nil:
		return landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED, fmt.Sprintf("StartError (exit code %d): %v", t.code, t.startErr)
	case t.cancelled:
		return landfallv1.Cause_CAUSE_CANCELLED, fmt.Sprintf("Stopped (exit code %d)", t.code)
	case t.interruptedBy != "":
		return landfallv1.Cause_CAUSE_INTERRUPTED,
			fmt.Sprintf("Interrupted (exit code %d): got a %s that Landfall did not ask for", t.code, t.interruptedBy)
	case t.outOfMemory:
		return landfallv1.Cause_CAUSE_OOM_KILLED, fmt.Sprintf("OOMKilled (exit code %d)", t.code)
	case t.code >= firstWindowsStatus:
		return landfallv1.Cause_CAUSE_EXIT_CODE, fmt.Sprintf("Error (exit code %d, or 0x%X)", t.code, t.code)
	case t.code != 0:
		return landfallv1.Cause_CAUSE_EXIT_CODE, fmt.Sprintf("Error (exit code %d)", t.code)
	case outputErr != nil:
		return landfallv1.Cause_CAUSE_OUTPUT, outputErr.Error()
	}
	return landfallv1.Cause_CAUSE_UNSPECIFIED, ""
}

// notStarted gives the exit codes that shells and container runtimes do.
func notStarted(err error) termination {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return termination{code: exitNotFound, startErr: err}
	}
	return termination{code: exitCannotExecute, startErr: err}
}
