//go:build unix

package cluster_test

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/test/harness"
)

const serverPods = "app.kubernetes.io/component=server"

// The test cluster's node has no DNS, so a pod that takes the node's settings has none either.
var withoutClusterDNS = []string{
	`{"hostNetwork": true}`,
	`{"dnsPolicy": "Default"}`,
	`{"dnsPolicy": "None", "dnsConfig": {"nameservers": ["127.0.0.1"]}}`,
}

func TestStepsWithoutClusterDNSReachTheCollectorEvenAtANewIP(t *testing.T) {
	t.Parallel()
	l := harness.NewCluster(t).Install(t, harness.ThisRelease(t), harness.Shape{})
	const input = "inputs: {artifacts: [{name: in, path: /tmp/in, raw: {data: staged}}]}"
	var names []string
	for _, patch := range withoutClusterDNS {
		names = append(names, l.Submit(t, oneStep("podSpecPatch: '"+patch+"'", input, script("grep staged /tmp/in"))))
	}
	running := l.Submit(t, oneStep("podSpecPatch: '"+withoutClusterDNS[1]+"'", script("echo started; gate 7000")))
	for _, name := range names {
		wantAttempts(t, onlyStep(t, l.Wait(t, name, succeeded)), ranWell)
	}
	l.AwaitLine(t, running, "started")
	checkHostProcessStepKnowsACollector(t, l)

	moveService(t, l.System, "landfall-collector")
	// A connection outlives its Service, so the collector must go too.
	l.System.Kubectl(t, "delete", "pods", "--selector", serverPods)
	openGate(t, l.Landfall, onlyPod(t, l.Landfall, running), 7000)
	wantAttempts(t, onlyStep(t, l.Wait(t, running, succeeded)), ranWell)
}

// checkHostProcessStepKnowsACollector reads a pod that no node takes.
func checkHostProcessStepKnowsACollector(t *testing.T, l *harness.Installation) {
	const hostProcess = `podSpecPatch: '{"hostNetwork": true, "securityContext": {"windowsOptions": {"hostProcess": true}}}'`
	pod := getPod(t, l.Landfall, onlyPod(t, l.Landfall, l.Submit(t, oneStep(onWindows, hostProcess, whoami))))
	servers, err := l.System.Core.Pods(l.System.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: serverPods})
	harness.Check(t, err)
	want := net.JoinHostPort(servers.Items[0].Status.PodIP, "2745")
	if env := pod.Spec.Containers[0].Env; !slices.ContainsFunc(env, func(v corev1.EnvVar) bool {
		return v.Name == startup.EnvCollectorIPs && strings.HasSuffix(v.Value, ","+want)
	}) {
		t.Errorf("a host process step was not told of %s: %v", want, env)
	}
}

// moveService makes a Service anew, with another IP.
func moveService(t *testing.T, c *harness.Cluster, name string) {
	services := c.Core.Services(c.Namespace)
	old, err := services.Get(t.Context(), name, metav1.GetOptions{})
	harness.Check(t, err)
	harness.Await(t, "the Service to get another IP", func() bool {
		harness.Check(t, services.Delete(t.Context(), name, metav1.DeleteOptions{}))
		made, err := services.Create(t.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: old.Labels, Annotations: old.Annotations},
			Spec:       corev1.ServiceSpec{Selector: old.Spec.Selector, Ports: old.Spec.Ports},
		}, metav1.CreateOptions{})
		harness.Check(t, err)
		return made.Spec.ClusterIP != old.Spec.ClusterIP
	})
}

func TestProxyIsUsedForTheWorldAndNotForTheCluster(t *testing.T) {
	t.Parallel()
	proxy := "http://" + serveToPods(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "outside.test" {
			http.Error(w, "the proxy cannot reach "+r.Host, http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, "from outside")
	})
	team := harness.NewCluster(t)
	team.Allow(t, "default", "configmaps", "create")
	l := team.Install(t, harness.ThisRelease(t), harness.Shape{Values: fmt.Sprintf("pods: {env: {HTTPS_PROXY: %q, NO_PROXY: localhost}}", proxy)})
	name := l.Submit(t, header+fmt.Sprintf(`
  podSpecPatch: '{"containers": [{"name": "main", "env": [{"name": "HTTPS_PROXY", "value": %[1]q}, {"name": "HTTP_PROXY", "value": %[1]q}]}]}'
  templates:
  - name: main
    steps: [[{name: call, template: call}, {name: make, template: make}]]
  - {name: call, http: {url: "http://outside.test/"}}
  - {name: make, resource: {action: create, manifest: "{apiVersion: v1, kind: ConfigMap, metadata: {name: made}}"}}`, proxy))
	l.Wait(t, name, succeeded)
	if pods := l.Pods(t, name); len(pods) != 2 || slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.Spec.Containers[0].Env[0].Value != proxy }) {
		t.Error("the steps were not given the proxy")
	}
}
