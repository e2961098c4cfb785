//go:build unix

package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/client"
)

const servicePods = "app.kubernetes.io/name=landfall"

// Shape says how to install the chart. The zero value is the chart's defaults.
type Shape struct {
	// Production takes values-production.yaml, with a PostgreSQL and a bucket of the test's own.
	Production bool
	// OpenShift renders the chart for that cluster's API group, and applies it under [Cluster.AddRestrictedV2].
	OpenShift bool
	// Values are added to the chart's, as YAML.
	Values string
}

// Installation is a Helm release called landfall. Workflows run in the namespace of the embedded
// [Landfall], as a user with the chart's admin role. The machine must reach the cluster's Services.
type Installation struct {
	*Landfall
	// System is the namespace of the services, which enforces the Pod Security level "restricted".
	System *Cluster

	shape       Shape
	values      []string
	credentials client.Credentials
}

// Install runs Landfall as pods until the test ends. If the test fails, their logs are shown.
func (c *Cluster) Install(t testing.TB, release Release, shape Shape) *Installation {
	t.Helper()
	i := &Installation{Landfall: &Landfall{Cluster: c}, System: NewCluster(t), shape: shape}
	i.System.Restrict(t)
	// Little is requested, so that several installations fit on a small node.
	i.addValues(t, "{pods: {resources: {requests: {cpu: 10m, memory: 32Mi}}}, log: {format: text}}")
	if shape.Production {
		i.addValues(t, i.provideStores(t))
	} else {
		i.System.provideVolume(t, "landfall")
	}
	i.addValues(t, shape.Values)
	t.Cleanup(func() { i.Uninstall(t) })
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the services:\n%s\n%s", i.System.Kubectl(t, "get", "pods,events"), i.Log(t))
		}
	})
	if shape.OpenShift {
		i.System.AddRestrictedV2(t)
		i.WithRendering(t, release, "apply", "--api-versions", "security.openshift.io/v1")
		i.System.Kubectl(t, "rollout", "status", "deployment", "--timeout", Timeout.String())
	} else {
		i.Upgrade(t, release, "--install")
	}
	i.signIn(t)
	return i
}

// Upgrade runs `helm upgrade` with the values of the install, and waits until the new pods are ready.
func (i *Installation) Upgrade(t testing.TB, release Release, flags ...string) {
	t.Helper()
	args := slices.Concat([]string{"upgrade", "--wait", "--timeout", Timeout.String()}, i.arguments(release), flags)
	Output(t, i.System.Tool(t, "helm", args...))
}

// WithRendering gives what `helm template` prints to a command of kubectl, which must succeed.
func (i *Installation) WithRendering(t testing.TB, release Release, verb string, flags ...string) {
	t.Helper()
	rendering := Output(t, i.System.Tool(t, "helm", slices.Concat([]string{"template"}, i.arguments(release), flags)...))
	kubectl := func(args ...string) {
		command := exec.CommandContext(Context(t), "kubectl", append(args, "--filename", "-")...)
		command.Stdin = strings.NewReader(rendering)
		Output(t, command)
	}
	kubectl(verb)
	t.Cleanup(func() { kubectl("delete", "--ignore-not-found", "--wait=false") })
}

func (i *Installation) arguments(release Release) []string {
	args := []string{"landfall", release.Chart, "--set", "image.server=" + release.ServerImage, "--set", "image.executor=" + release.ExecutorImage}
	if i.shape.Production {
		args = append(args, "--values", filepath.Join(release.Chart, "values-production.yaml"))
	}
	return append(args, i.values...)
}

// InOwnNamespace is the same user, with the admin role in the services' namespace.
func (i *Installation) InOwnNamespace(t testing.TB) *Landfall {
	t.Helper()
	i.System.Kubectl(t, "create", "rolebinding", "user", "--clusterrole", i.System.Namespace+".landfall-admin", "--serviceaccount", i.Namespace+":user")
	return &Landfall{Cluster: i.System, Client: i.Client, Address: i.Address, env: i.env}
}

// Log is what the services' pods have printed.
func (i *Installation) Log(t testing.TB) string {
	t.Helper()
	return i.System.Kubectl(t, "logs", "--selector", servicePods, "--prefix", "--tail=-1", "--ignore-errors", "--max-log-requests=50")
}

func (i *Installation) addValues(t testing.TB, values string) {
	path := filepath.Join(t.TempDir(), "values.yaml")
	Check(t, os.WriteFile(path, []byte(values), 0o600))
	i.values = append(i.values, "--values", path)
}

// provideStores makes the Secrets of the production shape, and returns the values that name them.
func (i *Installation) provideStores(t testing.TB) string {
	i.System.Kubectl(t, "create", "secret", "generic", "landfall-database", "--from-literal", "url="+StartPostgresForPods(t).URL())
	location, _ := i.System.S3(t)
	return fmt.Sprintf(`config: {artifactStore: {s3: {endpoint: %q, insecure: true, bucket: %s, key: %s,
  accessKeySecret: {name: %[4]s, key: accesskey}, secretKeySecret: {name: %[4]s, key: secretkey}}}}`, location.Endpoint, location.Bucket, location.Key, s3Secret)
}

// signIn does what the chart's notes tell a user to.
func (i *Installation) signIn(t testing.TB) {
	caFile := filepath.Join(t.TempDir(), "ca.crt")
	Check(t, os.WriteFile(caFile, []byte(i.System.Kubectl(t, "get", "configmap", "landfall-ca", "--output", `jsonpath={.data.ca\.crt}`)), 0o600))
	i.Kubectl(t, "create", "serviceaccount", "user")
	i.Kubectl(t, "create", "rolebinding", "user", "--clusterrole", i.System.Namespace+".landfall-admin", "--serviceaccount", i.Namespace+":user")
	credentials := client.Credentials{Token: i.Kubectl(t, "create", "token", "user"), CAFile: caFile, ServerName: "landfall." + i.System.Namespace + ".svc"}
	i.env = []string{"LANDFALL_TOKEN=" + credentials.Token, "LANDFALL_CA_FILE=" + caFile, "LANDFALL_TLS_SERVER_NAME=" + credentials.ServerName}
	i.credentials = credentials
	i.Reconnect(t)
}

// Reconnect finds the API anew, whose address changes if its Service is made again.
func (i *Installation) Reconnect(t testing.TB) {
	t.Helper()
	service, err := i.Core.Services(i.System.Namespace).Get(Context(t), "landfall", metav1.GetOptions{})
	Check(t, err)
	i.Address = net.JoinHostPort(service.Spec.ClusterIP, "2746")
	connected, err := i.credentials.Dial(i.Address)
	Check(t, err)
	i.Client = connected
	t.Cleanup(func() { connected.Close() })
	Await(t, "the Service to lead to a gateway", func() bool {
		_, err := i.Client.Info(t.Context())
		return err == nil
	})
}

// Uninstall returns once the pods are gone, which must be before their database or volume goes.
// Helm 4's --wait will not do: it takes an object that its watch has yet to list for deleted.
func (i *Installation) Uninstall(t testing.TB) {
	Output(t, i.System.Tool(t, "helm", "uninstall", "landfall", "--ignore-not-found"))
	Await(t, "the services' pods to go", func() bool {
		pods, err := i.Core.Pods(i.System.Namespace).List(Context(t), metav1.ListOptions{LabelSelector: servicePods})
		Check(t, err)
		return len(pods.Items) == 0
	})
}
