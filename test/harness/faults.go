package harness

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

var buildFaultyBinary = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(buildDir, "landfall-faults")
	_, err := runGo(nil, "-C", cmp.Or(source, "."), "build", "-tags", "faults", "-ldflags", "-w", "-o", binary, module+"/cmd/landfall")
	return binary, err
})

// FaultyBinary is [Binary] with the fault points of pkg/platform/fault built in.
func FaultyBinary(t testing.TB) string {
	t.Helper()
	binary, err := buildFaultyBinary()
	Check(t, err)
	return binary
}

// StableAddress is a free loopback address that nothing else takes while its server restarts.
func StableAddress(t testing.TB) string { return rpctest.FreeAddress(t) }

// ServerCommand is `landfall server`, as a process that does not outlive the tests.
func ServerCommand(binary string, args ...string) *exec.Cmd {
	command := exec.Command(binary, append([]string{"server"}, args...)...)
	command.SysProcAttr = dieWithParent()
	return command
}
