//go:build unix

package harness

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// StartIntake adds a replica of the intake to services that run as separate processes.
func (l *Landfall) StartIntake(t testing.TB) *Process {
	t.Helper()
	gateway := l.Process("gateway").args
	flags := gateway[slices.Index(gateway, "gateway")+1:]
	return startProcess(t, "intake", l.kubeconfig, append([]string{"intake"}, flags...))
}

var definitions sync.Once

// DefineKinds installs those of deploy/crds that the cluster lacks. They stay, since others may use them.
func (c *Cluster) DefineKinds(t testing.TB) {
	t.Helper()
	dir := filepath.Join(Checkout(t), "deploy", "crds")
	definitions.Do(func() {
		if output, err := c.Tool(t, "kubectl", "create", "-f", dir).CombinedOutput(); err != nil && !strings.Contains(string(output), "AlreadyExists") {
			t.Fatalf("%v: %s", err, output)
		}
		// kubectl wait fails at once on a definition that has no conditions yet, and discovery lags behind those.
		Await(t, "the kinds to be served", func() bool {
			return c.Tool(t, "kubectl", "get", "workflows,workflowtemplates,clusterworkflowtemplates,cronworkflows").Run() == nil
		})
	})
}
