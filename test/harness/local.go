package harness

import (
	"testing"

	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// StartLocal runs a whole server on the process runtime, which needs no cluster, and returns the gateway's address.
func StartLocal(t testing.TB) string {
	t.Helper()
	address, _ := StartLocalWith(t)
	return address
}

// StartLocalWith is [StartLocal] with more flags. It also returns the server's process.
func StartLocalWith(t testing.TB, flags ...string) (string, *Process) {
	t.Helper()
	address := rpctest.FreeAddress(t)
	own := []string{"--runtime", "process", "--data-dir", t.TempDir(), "--listen", address, "--collector-listen", rpctest.FreeAddress(t)}
	return address, startProcess(t, "all", "", append(own, flags...))
}
