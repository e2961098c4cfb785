//go:build unix

package helm_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

// firstRelease has the chart that rendered the CA itself.
const firstRelease = "9e6544a"

// holdStep starts a workflow whose first step runs until finish, which requires that it ran once and to its end.
func holdStep(t *testing.T, l *harness.Installation, name string) (finish func()) {
	recorder := startRecorder(t)
	release := recorder.hold("first/" + name)
	l.Submit(t, strings.NewReplacer("NAME", name, "RECORDER", recorder.url).Replace(relay))
	harness.Await(t, "the first step", func() bool { return len(recorder.started("first/")) == 1 })
	return func() {
		release()
		checkRelay(t, l, name)
	}
}

func caOf(t *testing.T, l *harness.Installation) string {
	return l.System.Kubectl(t, "get", "configmap", "landfall-ca", "--output", `jsonpath={.data.ca\.crt}`)
}

func awaitCA(t *testing.T, l *harness.Installation, want string) {
	t.Helper()
	l.System.Kubectl(t, "rollout", "status", "deployment/landfall", "--timeout", harness.Timeout.String())
	if got := caOf(t, l); got != want {
		t.Fatalf("the CA was\n%s\nand is\n%s", want, got)
	}
	l.Reconnect(t)
}

func TestStepOutlivesAnUninstallAndEachWayToInstallAgain(t *testing.T) {
	l, release := install(t, harness.Shape{}), harness.ThisRelease(t)
	ca, finish := caOf(t, l), holdStep(t, l, "held")

	l.Uninstall(t)
	l.Upgrade(t, release, "--install")
	awaitCA(t, l, ca)

	l.Uninstall(t)
	// The second time is as Argo CD's next sync.
	for range 2 {
		l.WithRendering(t, release, "apply")
		awaitCA(t, l, ca)
	}
	l.WithRendering(t, release, "diff")
	finish()
}

// Both charts get this checkout's images, since an older build may refuse the tables of a newer one.
func TestUpgradeAndRollbackKeepTheCA(t *testing.T) {
	harness.NewCluster(t) // With no cluster, skip before building.
	next := harness.ThisRelease(t)
	old := next
	old.Chart = checkOut(t, firstRelease) + "/deploy/chart"
	l := harness.NewCluster(t).Install(t, old, harness.Shape{})
	ca, finish := caOf(t, l), holdStep(t, l, "held")

	l.Upgrade(t, next, "--reuse-values")
	awaitCA(t, l, ca)
	harness.Output(t, l.System.Tool(t, "helm", "rollback", "landfall", "--wait"))
	awaitCA(t, l, ca)
	l.Upgrade(t, next)
	awaitCA(t, l, ca)
	finish()
}

func TestRenewedSecretOfOnesOwnAppliesWithNoRestart(t *testing.T) {
	l, release := install(t, harness.Shape{Values: "tls: {extraNames: [first.example.com]}"}), harness.ThisRelease(t)
	// Landfall's own certificates stand in for cert-manager's.
	files := func() string {
		return `{"data": ` + l.System.Kubectl(t, "get", "secret", "landfall-certificate", "--output", "jsonpath={.data}") + "}"
	}
	first := files()
	l.System.Kubectl(t, "annotate", "--overwrite", "--field-manager=helm", "configmap", "landfall-ca", "landfall.io/names=second.example.com")
	harness.Await(t, "another certificate", func() bool { return files() != first })
	second := files()
	l.System.Kubectl(t, "create", "secret", "generic", "own")
	l.System.Kubectl(t, "patch", "secret", "own", "--patch", first)
	l.Upgrade(t, release, "--set", "tls.existingSecret=own")
	shows := func(name string) {
		harness.Await(t, "a certificate for "+name, func() bool { return l.Command(t, "whoami", "--tls-server-name", name).Run() == nil })
	}
	shows("first.example.com")
	l.System.Kubectl(t, "patch", "secret", "own", "--patch", second)
	shows("second.example.com")
	l.CheckServices(t)
}
