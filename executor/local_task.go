package executor

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/landfall-workflows/landfall/executor/internal/probe"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/task"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// runInit is startup.InitCommand. It returns the command's exit code.
func runInit() (int, error) {
	signals := proc.Interrupts()
	local, err := readLocalTask()
	if err != nil {
		return 0, err
	}
	return task.RunInit(local, signals)
}

// runProbes is startup.ProbeCommand.
func runProbes() error {
	local, err := readLocalTask()
	for _, p := range local.Probes {
		probe.Await(p)
	}
	return err
}

// readLocalTask also readies this process for starting the task's commands.
func readLocalTask() (local startup.LocalTask, err error) {
	if err := proc.Init(); err != nil {
		return local, err
	}
	if err := json.Unmarshal([]byte(os.Getenv(startup.EnvLocalTask)), &local); err != nil {
		return local, fmt.Errorf("read %s, which Landfall's process runtime sets: %w", startup.EnvLocalTask, err)
	}
	return local, unsetVariables()
}
