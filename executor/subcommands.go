package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/artifacts"
	"github.com/landfall-workflows/landfall/executor/internal/collector"
	"github.com/landfall-workflows/landfall/executor/internal/outputs"
	"github.com/landfall-workflows/landfall/executor/internal/probe"
	"github.com/landfall-workflows/landfall/executor/internal/proc"
	"github.com/landfall-workflows/landfall/executor/internal/task"
	"github.com/landfall-workflows/landfall/executor/internal/writeback"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// run is startup.RunCommand. It returns the command's exit code.
func run(log *slog.Logger) (int, error) {
	options := task.Options{
		Scratch:     cmp.Or(os.Getenv(startup.EnvScratch), defaultScratch),
		SharedPod:   os.Getenv(startup.EnvSharedPod) != "",
		Exec:        os.Getenv(startup.EnvExec),
		HostScratch: os.Getenv(startup.EnvHostScratch),
		FailureNote: os.Getenv(startup.EnvFailureNote),
		Signals:     proc.Interrupts(),
		Log:         log,
	}
	options.ToolsDir = cmp.Or(os.Getenv(startup.EnvToolsDir), filepath.Join(options.Scratch, startup.ToolsDirName))
	err := proc.Init()
	if err != nil {
		return 0, err
	}
	if options.Supervisor, err = writeback.Inherit(os.Getenv(startup.EnvSupervisor)); err != nil {
		return 0, err
	}
	client, claim, err := dial(log)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	options.Claim = claim
	return task.Run(client, options)
}

// stage is startup.StageCommand. If an input cannot be fetched, it ends the attempt.
func stage(log *slog.Logger, toolsDir, secretsDir string, targets []string) (int, error) {
	client, claim, err := dial(log)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	ctx, store := context.Background(), client.StoreBeforeClaim(claim)
	work, err := store.Stage(ctx)
	var secrets startup.Secrets
	if err == nil {
		secrets, err = artifacts.Stage(ctx, store, work.GetArtifacts(), secretsDir, targets)
	}
	if err == nil && toolsDir != "" {
		err = installTools(toolsDir, secrets, work.GetSealKey())
	}
	switch {
	case errors.Is(err, collector.ErrUnreachable):
		log.Error(err.Error())
		return startup.ExitUnreachable, nil
	case err != nil && work != nil:
		err = errors.Join(err, store.FailStage(ctx, outputs.Message(err.Error())))
	}
	return 0, err
}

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
func runProbes() (int, error) {
	local, err := readLocalTask()
	for _, p := range local.Probes {
		if !probe.Await(p) {
			return startup.ExitProbeFailed, nil
		}
	}
	return 0, err
}

// touch is startup.TouchCommand.
func touch(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return err
	}
	return file.Close()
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

// dial reads the collector's address and the container's claim from the executor's variables. It then
// unsets all of those, so the caller must have read any others that it needs.
func dial(log *slog.Logger) (*collector.Client, *executorv1.ClaimRequest, error) {
	for _, name := range []string{startup.EnvCollector, startup.EnvAttempt, startup.EnvContainer, startup.EnvToken} {
		if os.Getenv(name) == "" {
			return nil, nil, fmt.Errorf("%s is not set: the executor is for Landfall's pod-manager to start", name)
		}
	}
	config := collector.Config{
		Address:     os.Getenv(startup.EnvCollector),
		IPs:         os.Getenv(startup.EnvCollectorIPs),
		NameServers: os.Getenv(startup.EnvNameServers),
		CA:          os.Getenv(startup.EnvCollectorCA),
	}
	claim := &executorv1.ClaimRequest{
		AttemptId: os.Getenv(startup.EnvAttempt),
		Container: os.Getenv(startup.EnvContainer),
		Token:     os.Getenv(startup.EnvToken),
		Nonce:     []byte(rand.Text()),
	}
	if err := unsetVariables(); err != nil {
		return nil, nil, err
	}
	client, err := collector.Dial(config, log)
	return client, claim, err
}

// unsetVariables leaves the environment that the command is to have.
func unsetVariables() error {
	for _, name := range startup.Variables() {
		if err := os.Unsetenv(name); err != nil {
			return fmt.Errorf("unset %s: %w", name, err)
		}
	}
	return nil
}
