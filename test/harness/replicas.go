package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// Replicas is a Landfall whose pods are simulated: it needs neither an image nor an address that they could reach.
type Replicas struct {
	Client    *client.Client
	Processes []*Process
	DataDir   string
}

// StartOnSQLite runs all services in one process, against the cluster that a kubeconfig file names.
func StartOnSQLite(t testing.TB, kubeconfig string) *Replicas {
	t.Helper()
	r, flags := newReplicas(t)
	r.Processes = []*Process{startProcess(t, "all", kubeconfig, append(flags, collectorFlags(t)...))}
	return r
}

// StartOnPostgres runs a gateway and so many replicas of each other service, each as a process.
func StartOnPostgres(t testing.TB, kubeconfig string, replicas int) *Replicas {
	t.Helper()
	r, flags := newReplicas(t)
	flags = append(flags, "--database", StartPostgres(t).URL())
	starts := [][]string{{"gateway"}}
	for _, service := range slices.DeleteFunc(slices.Clone(Services), func(name string) bool { return name == "gateway" }) {
		addresses := make([]string, replicas)
		for i := range addresses {
			addresses[i] = rpctest.FreeAddress(t)
			starts = append(starts, append([]string{service, "--peer-listen", addresses[i]}, collectorFlags(t)...))
		}
		flags = append(flags, "--"+service+"-address", strings.Join(addresses, ","))
	}
	for _, start := range starts {
		r.Processes = append(r.Processes, startProcess(t, start[0], kubeconfig, slices.Concat(start, flags)))
	}
	return r
}

func newReplicas(t testing.TB) (_ *Replicas, flags []string) {
	address := rpctest.FreeAddress(t)
	api, err := client.Dial(address)
	Check(t, err)
	t.Cleanup(func() { api.Close() })
	r := &Replicas{Client: api, DataDir: t.TempDir()}
	return r, []string{"--runtime", "kubernetes", "--data-dir", r.DataDir, "--listen", address}
}

// collectorFlags advertises an address that needs no DNS lookup. Simulated executors take only its port.
func collectorFlags(t testing.TB) []string {
	return []string{"--collector-listen", strings.Replace(rpctest.FreeAddress(t), "127.0.0.1", "0.0.0.0", 1), "--collector-advertise", "192.0.2.1"}
}
