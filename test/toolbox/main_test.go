// Package toolbox_test runs the toolbox, with no pods, against git's own server programs, a real
// S3 server and a real API server.
package toolbox_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/executor/toolbox"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "toolbox" {
		os.Exit(toolbox.Main(os.Args[2:]))
	}
	harness.Main(m)
}

func command(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	harness.Check(t, err)
	return exec.CommandContext(harness.Context(t), self, append([]string{"toolbox"}, args...)...)
}

// transfer returns the toolbox's exit code, and what it said.
func transfer(t *testing.T, operation startup.Operation, location spec.ArtifactLocation, path string, secrets startup.Secrets) (int, string) {
	artifact, err := json.Marshal(location)
	harness.Check(t, err)
	request, err := json.Marshal(startup.Transfer{Operation: operation, Artifact: artifact, Path: path, Secrets: secrets})
	harness.Check(t, err)
	cmd := command(t, startup.TransferCommand)
	cmd.Stdin = bytes.NewReader(request)
	said, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(said)
}
