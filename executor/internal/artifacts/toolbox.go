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
	words, err := t.program()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], startup.TransferCommand)...)
	if dir := filepath.Dir(words[0]); dir == filepath.Clean(t.dir) || dir == startup.ProgramsDir {
		if bundle := filepath.Join(dir, startup.CABundleName); files.Exists(bundle) {
			cmd.Env = append([]string{"SSL_CERT_FILE=" + bundle}, os.Environ()...) // If the container sets it too, that value wins.
		}
	}
	if filepath.Base(words[0]) == startup.LoaderName {
		cmd.Env = append(cmd.Environ(), startup.LoaderPreload+"=")
	}
	return cmd, nil
}

func (t toolbox) program() ([]string, error) {
	if installed := filepath.Join(t.dir, ToolboxName()); t.dir != "" && files.Exists(installed) {
		return []string{installed}, nil
	}
	self, err := os.Executable()
	switch dir, name := filepath.Dir(self), filepath.Base(self); {
	case err != nil:
		return nil, err
	case strings.HasPrefix(name, startup.ExecutorName):
		return []string{filepath.Join(dir, ToolboxName())}, nil
	case name == startup.LoaderName:
		return append(startup.ThroughLoader(dir), "toolbox"), nil
	}
	return []string{self, "toolbox"}, nil // `landfall` is both.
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
