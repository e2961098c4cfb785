package harness

import (
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// StartLocalServices gives each service a process of its own, on the process runtime. The helpers
// of the result work in the namespace "default", and it has no cluster.
func StartLocalServices(t testing.TB, flagsOf func(service string) []string) *Landfall {
	t.Helper()
	l := &Landfall{Cluster: &Cluster{Namespace: "default"}, Address: rpctest.FreeAddress(t), processes: map[string]*Process{}}
	shared := []string{"--runtime", "process", "--data-dir", t.TempDir(), "--listen", l.Address, "--collector-listen", rpctest.FreeAddress(t)}
	own := map[string][]string{}
	for _, service := range Services {
		if own[service] = flagsOf(service); service != "gateway" {
			address := rpctest.FreeAddress(t)
			shared, own[service] = append(shared, "--"+service+"-address", address), append(own[service], "--peer-listen", address)
		}
	}
	for _, service := range Services {
		l.processes[service] = startProcess(t, service, "", slices.Concat([]string{service}, shared, own[service]))
	}
	var err error
	l.Client, err = client.Dial(l.Address)
	Check(t, err)
	t.Cleanup(func() { l.Client.Close() })
	return l
}
