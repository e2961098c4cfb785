package chaos

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/test/harness"
)

// victim is a step whose first try says where it runs, and then waits at a gate to be disrupted.
type victim struct {
	*disruption

	// gate is a named pipe. Each line that is written to it lets one command end.
	gate *os.File

	nodeID                        string
	command, executor, supervisor int
}

func newVictim(t testing.TB, path string, disruption *disruption) *victim {
	harness.Check(t, syscall.Mkfifo(path, 0o600))
	gate, err := os.OpenFile(path, os.O_RDWR, 0)
	harness.Check(t, err)
	t.Cleanup(func() { gate.Close() })
	return &victim{disruption: disruption, gate: gate}
}

func (v *victim) template() string {
	const script = `[ {{retries}} = 0 ] || exit 0
read self rest </proc/self/stat; read pid name state supervisor rest </proc/$PPID/stat
echo "$ARGO_NODE_ID $self $PPID $supervisor" >>"$1.found"; read line <"$1"`
	return fmt.Sprintf("  - {name: victim, metadata: {annotations: {%s: %s}}, retryStrategy: {limit: 5, retryPolicy: Always}, %s, %s}\n",
		spec.AnnotationLease, v.lease, v.lock(), container(script, v.gate.Name()))
}

// find reports whether the command started before ctx ended.
func (v *victim) find(ctx context.Context) bool {
	return await(ctx, func() bool {
		_, err := fmt.Sscanln(v.starts(), &v.nodeID, &v.command, &v.executor, &v.supervisor)
		return err == nil
	})
}

// starts has a line for each start of the first try.
func (v *victim) starts() string {
	text, _ := os.ReadFile(v.gate.Name() + ".found") // It is missing until the first.
	return string(text)
}

// signal spares a process ID that has passed to something outside the installation.
func (in *installation) signal(pid int, signal syscall.Signal) {
	if bytes.Contains(commandLine(pid), []byte(in.dir)) {
		_ = syscall.Kill(pid, signal) // It may have just ended.
	}
}

func commandLine(pid int) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // A process that has gone has none.
	return text
}
