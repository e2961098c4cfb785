package harness

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
)

// Kubectl runs a command that must succeed in the test's namespace, and returns its trimmed output.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return strings.TrimSpace(Output(t, c.Tool(t, "kubectl", args...)))
}

// Tool prepares a command of helm or kubectl, for the test's namespace.
func (c *Cluster) Tool(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		Missing(t, "no "+name+": put it on the PATH, or run the tests through make")
	}
	return exec.CommandContext(Context(t), name, append([]string{"--namespace", c.Namespace}, args...)...)
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, stdout, &stderr)
	}
	return string(stdout)
}
