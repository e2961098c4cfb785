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

	"github.com/landfall-workflows/landfall/executor/internal/link"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// Toolbox starts the program that has the named drivers. It must not be used while a command runs,
// whose waiter would take its exit.
type Toolbox struct {
	// Kit is a folder that may hold the program and a CA bundle.
	Kit     string
	Secrets startup.Secrets
}

// ToolboxName is the program's file name on this system.
func ToolboxName() string {
	if runtime.GOOS == "windows" {
		return startup.WindowsToolboxName
	}
	return startup.ToolboxName
}

func (t Toolbox) command(ctx context.Context) (*exec.Cmd, error) {
	if delivered := filepath.Join(t.Kit, ToolboxName()); t.Kit != "" && exists(delivered) {
		cmd := exec.CommandContext(ctx, delivered, startup.TransferCommand)
		if bundle := filepath.Join(t.Kit, startup.CABundleName); exists(bundle) {
			cmd.Env = append([]string{"SSL_CERT_FILE=" + bundle}, os.Environ()...) // The container's own would win.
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

func (t Toolbox) transfer(ctx context.Context, operation startup.Operation, what *executorv1.Transfer, path string) error {
	definition := []byte(what.GetArtifact().GetDefinition())
	request, err := json.Marshal(startup.Transfer{Operation: operation, Artifact: definition, Path: path, Secrets: t.Secrets})
	if err != nil {
		return err
	}
	cmd, err := t.command(ctx)
	if err != nil {
		return fmt.Errorf("find the toolbox: %w", err)
	}
	var said bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(request), &said, time.Second
	if err = cmd.Run(); err == nil {
		return nil
	}
	reason := cmp.Or(strings.TrimSpace(said.String()), "the toolbox failed: "+err.Error())
	if cmd.ProcessState.ExitCode() == startup.ExitNotFound {
		return link.Missing(reason)
	}
	return errors.New(reason)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
