package executor

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/landfall-workflows/landfall/executor/internal/argv"
	"github.com/landfall-workflows/landfall/executor/internal/probe"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/startup"
)

// runInit returns the command's exit code. All its output goes to standard error, which the keeper keeps.
func runInit() (int, error) {
	signals := proc.Interrupts()
	errand, err := takeErrand()
	if err != nil {
		return 0, err
	}
	line := argv.Build(errand.Command, errand.Args, os.LookupEnv)
	if err := line.Check(); err != nil {
		return 0, err
	}
	tree, err := proc.Start(line, os.Stderr, os.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return int(notStarted(err).code), nil
	}
	defer tree.Close()
	return int(supervise(tree, defaultGracePeriod, orders{signals: signals}).code), nil
}

func runProbes() error {
	errand, err := takeErrand()
	for _, p := range errand.Probes {
		probe.Await(p)
	}
	return err
}

// takeErrand leaves the container's own environment.
func takeErrand() (errand startup.LocalTask, err error) {
	if err := proc.TakeCharge(); err != nil {
		return errand, err
	}
	if err := json.Unmarshal([]byte(os.Getenv(startup.EnvLocalTask)), &errand); err != nil {
		return errand, fmt.Errorf("read %s, which Landfall's process runtime sets: %w", startup.EnvLocalTask, err)
	}
	return errand, unsetOurs()
}
