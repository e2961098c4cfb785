package artifacts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/executor/internal/collector"
	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// toolbox starts the program that has the named drivers. It must not be used while a command runs,
// since package proc would reap it.
type toolbox struct {
	// dir is the tools directory, which may hold the program and a CA bundle.
	dir     string
	secrets startup.Secrets
}

// ToolboxName is the program's file name on this system.
func ToolboxName() string {
	if runtime.GOOS == "windows" {
		return startup.WindowsToolboxName
	}
	return startup.ToolboxName
}

func (t toolbox) command(ctx context.Context) (*exec.Cmd, error) {
	if installed := filepath.Join(t.dir, ToolboxName()); t.dir != "" && files.Exists(installed) {
		cmd := exec.CommandContext(ctx, installed, startup.TransferCommand)
		if bundle := filepath.Join(t.dir, startup.CABundleName); files.Exists(bundle) {
			cmd.Env = append([]string{"SSL_CERT_FILE=" + bundle}, os.Environ()...) // If the container sets it too, that value wins.
		}
		return cmd, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(filepath.Base(self), startup.ExecutorName) {
		return exec.CommandContext(ctx, filepath.Join(filepath.Dir(self), ToolboxName()), startup.TransferCommand), nil
	}
	return exec.CommandContext(ctx, self, "toolbox", startup.TransferCommand), nil // `landfall` is both.
}

func (t toolbox) transfer(ctx context.Context, operation startup.Operation, artifact *executorv1.Transfer, path string) error {
	definition := []byte(artifact.GetArtifact().GetDefinition())
	request, err := json.Marshal(startup.Transfer{Operation: operation, Artifact: definition, Path: path, Secrets: t.secrets})
	if err != nil {
		return err
	}
	cmd, err := t.command(ctx)
	if err != nil {
		return fmt.Errorf("find the toolbox: %w", err)
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(request), &stderr, time.Second
	if err = cmd.Run(); err == nil {
		return nil
	}
	reason := cmp.Or(strings.TrimSpace(stderr.String()), "the toolbox failed: "+err.Error())
	if cmd.ProcessState.ExitCode() == startup.ExitNotFound {
		return collector.NotFoundError(reason)
	}
	return errors.New(reason)
}
