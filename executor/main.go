// Package executor runs one container's command and reports how it ended.
//
// It claims its attempt before it starts anything, so a command starts at most once. While the
// command runs it sends heartbeats and logs; an outage of the collector holds up neither the command
// nor its output. Once the command has exited it kills what is left of the process tree, reads the
// outputs, and sends its report until that is acknowledged.
//
// This package decides the order of things, and internal/proc deals with the operating system.
// Every pod copies the executor, so it imports no Kubernetes or cloud library.
package executor

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/landfall-workflows/landfall/executor/internal/keeper"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// The executor's exit codes, for when it has none of the command's to pass on.
const (
	exitUsage         = 2
	exitFailure       = 125
	exitCannotExecute = 126
	exitNotFound      = 127
	// exitStopped is as if SIGTERM had ended the command.
	exitStopped = 143
)

const usage = `Landfall starts this program in a step's pod.

  install DIR   copy the executor into DIR
  stage ...     put the input artifacts in place
  run           claim this container's task, run it and report
  keep          look after a pod of local processes, described on standard input
  init          run an init container of such a pod
  probe         exit once a container of such a pod is ready
  interrupt PID ask a process to stop
`

// Main runs the subcommand in args, which lacks the program's name, and returns the exit code.
// It takes over the process's signals and children, so the process should do nothing else.
func Main(args []string) int {
	log := slog.New(slog.NewTextHandler(os.Stderr, nil)).With("program", startup.ExecutorName)
	var code int
	var err error
	switch {
	case len(args) == 2 && args[0] == startup.InstallCommand:
		err = install(args[1])
	case len(args) >= 4 && args[0] == startup.InstallCommand:
		if err = install(args[1]); err == nil {
			code, err = stage(log, args[2:])
		}
	case len(args) >= 3 && args[0] == startup.StageCommand:
		code, err = stage(log, args[1:])
	case len(args) == 1 && args[0] == startup.RunCommand:
		code, err = run(log)
	case len(args) == 1 && args[0] == startup.SuperviseCommand:
		err = keeper.Run(os.Stdin)
	case len(args) == 1 && args[0] == startup.InitCommand:
		code, err = runInit()
	case len(args) == 1 && args[0] == startup.ProbeCommand:
		err = runProbes()
	case len(args) == 2 && args[0] == proc.InterruptCommand:
		err = proc.Interrupt(args[1])
	default:
		fmt.Fprint(os.Stderr, usage)
		return exitUsage
	}
	if err != nil {
		log.Error(err.Error())
		return exitFailure
	}
	return code
}
