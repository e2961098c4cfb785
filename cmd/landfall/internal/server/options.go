package server

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

const databaseFile = "landfall.db"

// Options say what one process runs, and how. A service ignores those that are not for it, so the
// processes of one installation can share most of their flags.
type Options struct {
	RuntimeOptions

	Services      []Service
	ExecutorImage string
	DataDir       string
	// Database is a PostgreSQL URL or an SQLite file. See [Options.DatabaseURL].
	Database   string
	ConfigFile string

	// Listen is the gateway's address. Empty means none: its API is then offered in memory only.
	Listen string
	// CollectorListen is where executors connect. Port 0 means a free port, the same after a restart.
	CollectorListen string
	// CollectorAdvertise is the HOST or HOST:PORT that executors are told, if not the one listened on.
	CollectorAdvertise string
	// MetricsListen is where /metrics is served. Empty means nowhere.
	MetricsListen string
	// HealthListen is where /livez and /readyz are served. Empty means nowhere.
	HealthListen string
	// ShutdownDelay is how long the services go on, no longer ready, after they are told to stop.
	ShutdownDelay time.Duration
	// PeerListen is where services in other processes connect, in place of the default addresses.
	PeerListen string
	// PeerAddresses are where the replicas of services in other processes are, as comma-separated lists.
	PeerAddresses map[Service]string

	// TLSDir holds the services' certificate. Empty means one from a CA that DataDir keeps.
	TLSDir string
	// TLSSecrets, as NAMESPACE/NAME, has this process make and renew that certificate in Kubernetes.
	TLSSecrets string
	// APITLSDir holds the certificate that the gateway shows its clients, if not the services' own.
	APITLSDir string
	// InsecureNoAuth lets the gateway listen off loopback with no authentication.
	InsecureNoAuth bool

	// hasIntake says that the config asks for the intake, here or in another process.
	hasIntake bool

	// Only [StartLocal] sets these.
	keptIn     string
	temporary  bool
	secrets    []corev1.Secret
	configMaps []corev1.ConfigMap
	debugger   Debugger
	snapshots  func(*orchestratorv1.AttemptSnapshot)
}

// Validate finds the errors that show without touching a file or a port.
func (o Options) Validate() error {
	if err := o.validate(KubernetesRuntime); err != nil {
		return err
	}
	switch {
	case o.DataDir == "" && o.stores():
		return errors.New("--data-dir is needed, to name the directory in which Landfall keeps its state")
	case o.TLSDir != "" && o.TLSSecrets != "":
		return errors.New("--tls-dir and --tls-secrets both say where the certificate is: give one")
	case o.ShutdownDelay < 0:
		return fmt.Errorf("--shutdown-delay is %s, but may not be negative", o.ShutdownDelay)
	case o.runs(Collector):
		return o.validateCollector()
	}
	return nil
}

// DatabaseURL is Database, or else a file in DataDir.
func (o Options) DatabaseURL() string {
	return cmp.Or(o.Database, filepath.Join(o.stateDir(), databaseFile))
}

// stateDir holds the database and the artifacts.
func (o Options) stateDir() string { return cmp.Or(o.keptIn, o.DataDir) }

func (o Options) runs(service Service) bool { return slices.Contains(o.Services, service) }

// stores reports whether any of the services has state.
func (o Options) stores() bool {
	return slices.ContainsFunc(o.Services, Service.stores)
}

// peerListenAddresses are the ports that this process must open for other processes.
func (o Options) peerListenAddresses() (addresses []string) {
	for _, peer := range Peers {
		switch {
		case !o.runs(peer.Service):
		case o.PeerListen != "":
			return []string{o.PeerListen}
		case slices.ContainsFunc(peer.callers, o.runsElsewhere):
			addresses = append(addresses, peer.DefaultAddress)
		}
	}
	return addresses
}
