// Package executor is the program that runs a step's command inside its container, and reports how it
// ended. Package startup describes how it is started.
//
// This package reads the arguments and the environment, and wires the packages under internal together.
// Start reading at internal/task, or for the process runtime at internal/supervisor.
// Every pod copies the executor, so it imports no Kubernetes or cloud library.
package executor

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/relay"
	"github.com/landfall-workflows/landfall/executor/internal/setup"
	"github.com/landfall-workflows/landfall/executor/internal/supervisor"
	"github.com/landfall-workflows/landfall/executor/internal/task"
	"github.com/landfall-workflows/landfall/executor/startup"
)

const exitUsage = 2

const usage = `Landfall starts this program in a step's pod.

  install DIR   copy the executor into DIR
  stage ...     put the input artifacts in place
  run           claim this container's task, run it and report
  keep          supervise a pod of local processes, described on standard input
  init          run an init container of such a pod
  probe         exit once a container of such a pod is ready
  pause         hold the namespaces of a pod in a container engine
  setup         prepare the volumes of such a pod
  touch FILE    create a file, such as the one that releases a paused step
  publish DIR   make DIR the programs of a container engine's volume
  relay         carry executors' connections over standard input and output
  interrupt PID ask a process to stop
`

// Main runs the subcommand in args, which lacks the program's name, and returns the exit code.
// It takes over the process's signals and children, so the process should do nothing else.
func Main(args []string) int {
	log := slog.New(slog.NewTextHandler(os.Stderr, nil)).With("program", startup.ExecutorName)
	endWithRelay(log)
	if os.Getenv(startup.EnvMemoryLimited) != "" {
		proc.PutCommandsFirst()
	}
	if libraries := os.Getenv(startup.EnvPreload); libraries != "" {
		_ = os.Setenv(startup.LoaderPreload, libraries) // It came from the environment, so it is valid.
	}
	var code int
	prepared, err := setup.Load()
	switch {
	case err != nil:
	case len(args) == 2 && args[0] == startup.InstallCommand:
		err = install(args[1])
	case len(args) >= 4 && args[0] == startup.InstallCommand:
		if err = install(args[1]); err == nil {
			code, err = stage(log, args[2], args[3], args[4:])
		}
	case len(args) >= 3 && args[0] == startup.StageCommand:
		code, err = stage(log, args[1], args[2], args[3:])
	case len(args) == 1 && args[0] == startup.RunCommand:
		code, err = run(log)
	case len(args) == 1 && args[0] == startup.SuperviseCommand:
		err = supervisor.Run(os.Stdin)
	case len(args) == 1 && args[0] == startup.InitCommand:
		code, err = runInit()
	case len(args) == 1 && args[0] == startup.ProbeCommand:
		code, err = runProbes()
	case len(args) == 1 && args[0] == startup.PauseCommand:
		err = setup.Pause()
	case len(args) == 1 && args[0] == startup.SetUpCommand:
		code, err = setup.Run(prepared)
	case len(args) == 2 && args[0] == startup.TouchCommand:
		err = touch(args[1])
	case len(args) == 2 && args[0] == startup.PublishCommand:
		err = relay.Publish(args[1], startup.ProgramsDir)
	case len(args) == 1 && args[0] == startup.RelayCommand:
		err = relay.Run(startup.RelaySocket, os.Stdin, os.Stdout)
	case len(args) == 2 && args[0] == proc.InterruptCommand:
		err = proc.Interrupt(args[1])
	default:
		fmt.Fprint(os.Stderr, usage)
		return exitUsage
	}
	if err != nil {
		log.Error(err.Error())
		return task.ExitFailure
	}
	return code
}

// endWithRelay keeps the containers of a temporary Landfall that was killed from running on. Their processes end with this one.
func endWithRelay(log *slog.Logger) {
	const exitKilled = 137
	if os.Getenv(startup.EnvTemporary) != "" {
		go func() {
			relay.AwaitAbsence(startup.RelaySocket)
			log.Error("the Landfall that started this container is gone")
			os.Exit(exitKilled)
		}()
	}
}
