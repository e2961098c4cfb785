package chaos

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/platform/fault"
	"github.com/landfall-workflows/landfall/test/harness"
)

const (
	namespace = "chaos"
	replicas  = 3
	// config has a lease that is long enough for a busy machine, but shorter than many outages together.
	config = "lease: 20s\n"
)

var preparations []func(context.Context, *installation) error

// installation is Landfall on this machine, with a proxy in each of its connections.
type installation struct {
	dir    string
	faults string
	seed   uint64

	postgres *harness.Postgres
	db       *database.DB
	client   *client.Client

	servers, podManagers []*server
	proxies              []*proxy
	// executors is the address that executors connect to.
	executors string
	// stop kills the servers for good.
	stop func()
}

// install starts three replicas of each service on PostgreSQL, or else one server on SQLite.
func install(t testing.TB, postgres bool, faults string, seed uint64) *installation {
	return installWith(t, postgres, faults, seed, config)
}

func installWith(t testing.TB, postgres bool, faults string, seed uint64, config string) *installation {
	in := &installation{dir: t.TempDir(), faults: faults, seed: seed}
	// With a link of its own, every process of the installation has dir in its command line.
	harness.Check(t, os.Link(harness.FaultyBinary(t), in.path("landfall")))
	harness.Check(t, os.WriteFile(in.path("config.yaml"), []byte(config), 0o600))
	harness.Check(t, os.WriteFile(in.path(startsFile), nil, 0o600))
	harness.Check(t, os.Mkdir(in.path("outputs"), 0o700))
	url, plan := in.path("landfall.db"), in.planOneServer
	if postgres {
		in.postgres = harness.StartPostgres(t)
		url, plan = in.postgres.URL(), in.planReplicas
	}
	var err error
	in.db, err = database.Open(t.Context(), database.Options{URL: url})
	harness.Check(t, err)
	t.Cleanup(func() { in.db.Close() })
	in.client, err = client.Dial(plan(t))
	harness.Check(t, err)
	t.Cleanup(func() { in.client.Close() })
	in.start(t)
	for _, prepare := range preparations {
		harness.Check(t, prepare(harness.Context(t), in))
	}
	return in
}

func (in *installation) path(names ...string) string {
	return filepath.Join(in.dir, filepath.Join(names...))
}

func (in *installation) planOneServer(t testing.TB) (api string) {
	gateway, collector := harness.StableAddress(t), harness.StableAddress(t)
	in.executors = in.proxy(t, collector)
	in.add(t, "all", "--database", in.path("landfall.db"), "--listen", gateway, "--collector-listen", collector)
	in.podManagers = in.servers
	return in.proxy(t, gateway)
}

func (in *installation) planReplicas(t testing.TB) (api string) {
	shared := []string{"--database", in.postgres.URLThrough(in.proxy(t, in.postgres.Address))}
	listen, forExecutors := map[string][]string{}, addresses(t)
	in.executors = in.proxy(t, forExecutors...)
	for _, service := range harness.Services {
		listen[service] = addresses(t)
	}
	for _, peer := range []string{"orchestrator", "pod-manager", "collector", "scheduler"} {
		var proxies []string
		for _, address := range listen[peer] {
			proxies = append(proxies, in.proxy(t, address))
		}
		shared = append(shared, "--"+peer+"-address", strings.Join(proxies, ","))
	}
	for _, service := range harness.Services {
		for i, address := range listen[service] {
			own := []string{service, "--listen", address, "--peer-listen", address, "--collector-listen", forExecutors[i]}
			s := in.add(t, fmt.Sprint(service, "-", i), slices.Concat(own, shared)...)
			if service == "pod-manager" {
				in.podManagers = append(in.podManagers, s)
			}
		}
	}
	return in.proxy(t, listen["gateway"]...)
}

func addresses(t testing.TB) (list []string) {
	for range replicas {
		list = append(list, harness.StableAddress(t))
	}
	return list
}

func (in *installation) proxy(t testing.TB, targets ...string) (address string) {
	p := startProxy(t, targets...)
	in.proxies = append(in.proxies, p)
	return p.address
}

func (in *installation) add(t testing.TB, name string, args ...string) *server {
	s := &server{name: name, metrics: harness.StableAddress(t)}
	args = append(args, "--runtime", "process", "--data-dir", in.path("data"), "--config", in.path("config.yaml"),
		"--collector-advertise", in.executors, "--metrics-listen", s.metrics)
	s.command = func(restarts int) *exec.Cmd {
		command := harness.ServerCommand(in.path("landfall"), args...)
		command.Env = append(os.Environ(), fault.Variable+"="+in.faults, fmt.Sprintf("%s=%d/%s/%d", fault.SeedVariable, in.seed, name, restarts))
		return command
	}
	in.servers = append(in.servers, s)
	return s
}

func (in *installation) start(t testing.TB) {
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, s := range in.servers {
		running.Go(func() { s.keepRunning(ctx) })
	}
	in.stop = func() {
		stop()
		running.Wait()
	}
	t.Cleanup(func() {
		in.stop()
		// A supervisor ends its pod once the pod's directory has gone.
		harness.Check(t, os.Rename(in.path("data"), in.path("discarded")))
		harness.Await(t, "the last steps to end", func() bool { return len(in.stepProcesses()) == 0 })
	})
	in.awaitServers(t)
}

func (in *installation) awaitServers(t testing.TB) {
	for _, s := range in.servers {
		if !await(harness.Context(t), s.ready) {
			t.Fatalf("%s does not start:\n%s", s.name, s.logged())
		}
	}
}

// saveLogs writes the logs where `go test -artifacts` keeps them.
func (in *installation) saveLogs(t testing.TB) {
	for _, s := range in.servers {
		harness.Check(t, os.WriteFile(filepath.Join(t.ArtifactDir(), s.name+".log"), []byte(s.logged()), 0o600))
	}
}
