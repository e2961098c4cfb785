//go:build unix

// Package clients_test has other people's clients use Landfall: Hera, Argo's Python SDK, and grpcurl and curl.
package clients_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// wantHera runs a script against a server of its own, whose URL is the first argument.
func wantHera(t *testing.T, want, script string, args ...string) {
	t.Helper()
	python := os.Getenv("LANDFALL_TEST_PYTHON")
	if python == "" {
		harness.Missing(t, "LANDFALL_TEST_PYTHON names no Python that has Hera: run make test-clients")
	}
	var stderr strings.Builder
	command := exec.CommandContext(harness.Context(t), python, append([]string{script, "http://" + harness.StartLocal(t)}, args...)...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil || string(output) != want {
		t.Errorf("got %v and:\n%s\nwant:\n%s\n%s", err, output, want, &stderr)
	}
}

func TestHeraCreatesAWorkflowWaitsAndReadsItsOutputs(t *testing.T) {
	wantHera(t, `phase: Succeeded
output: 144
artifact: b'12 squared\n'
listed: True
version: v4
missing: NotFound
`, "square.py", t.TempDir())
}

func TestHeraKeepsACronWorkflow(t *testing.T) {
	wantHera(t, `linted: 0 2 30 2 *
created: 0 2 30 2 *
listed: ['0 2 30 2 *']
suspended: True
updated: 0 3 30 2 * True
stale: 409
resumed: True
missing: NotFound
`, "nightly.py")
}
