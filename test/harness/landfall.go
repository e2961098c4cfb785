package harness

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/rpc/rpctest"
)

// Services are the names that `landfall server` takes.
var Services = []string{"orchestrator", "pod-manager", "collector", "scheduler", "gateway"}

// Setup says how to run Landfall. The zero value gives each service a process of its own.
type Setup struct {
	// OneProcess runs all services together.
	OneProcess bool
	// Config is the text of the --config file.
	Config string
	// Flags are added to every process's.
	Flags []string
	// BeforeAPIServer, if set, handles the requests that the processes make of Kubernetes.
	BeforeAPIServer func(apiServer http.Handler) http.Handler
}

// Landfall is a running installation. Its helpers work in the cluster's namespace.
type Landfall struct {
	*Cluster
	Client *client.Client
	// Address is the gateway's.
	Address    string
	processes  map[string]*Process
	kubeconfig string
	// env signs the CLI in.
	env []string
}

// Start runs Landfall until the test ends. If the test fails, the processes' logs are shown.
func (c *Cluster) Start(t testing.TB, setup Setup) *Landfall {
	t.Helper()
	l := &Landfall{Cluster: c, Address: rpctest.FreeAddress(t), processes: map[string]*Process{}, kubeconfig: c.confine(t)}
	if setup.BeforeAPIServer != nil {
		l.kubeconfig = interpose(t, l.kubeconfig, setup.BeforeAPIServer)
	}
	flags := l.commonFlags(t, setup)
	if setup.OneProcess {
		all := startProcess(t, "all", l.kubeconfig, flags)
		for _, service := range Services {
			l.processes[service] = all
		}
	} else {
		l.startSeparately(t, flags)
	}
	var err error
	l.Client, err = client.Dial(l.Address)
	Check(t, err)
	t.Cleanup(func() { l.Client.Close() })
	return l
}

// Process is the process that runs a service.
func (l *Landfall) Process(service string) *Process { return l.processes[service] }

func (l *Landfall) commonFlags(t testing.TB, setup Setup) []string {
	dir := t.TempDir()
	config := filepath.Join(dir, "config.yaml")
	Check(t, os.WriteFile(config, []byte(setup.Config), 0o600))
	_, collectorPort, err := net.SplitHostPort(rpctest.FreeAddress(t))
	Check(t, err)
	return append([]string{
		"--runtime", "kubernetes", "--executor-image", l.ExecutorImage(t),
		"--data-dir", filepath.Join(dir, "data"), "--config", config, "--listen", l.Address,
		"--collector-listen", "0.0.0.0:" + collectorPort, "--collector-advertise", host,
	}, setup.Flags...)
}

func (l *Landfall) startSeparately(t testing.TB, flags []string) {
	ownFlags := map[string][]string{}
	for _, service := range Services {
		if service != "gateway" {
			address := rpctest.FreeAddress(t)
			flags = append(flags, "--"+service+"-address", address)
			ownFlags[service] = []string{"--peer-listen", address}
		}
	}
	for _, service := range Services {
		l.processes[service] = startProcess(t, service, l.kubeconfig, slices.Concat([]string{service}, flags, ownFlags[service]))
	}
}
