//go:build unix

package helm_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

const applied = `apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: applied}
spec:
  entrypoint: main
  templates: [{name: main, container: {image: busybox, command: ["true"]}}]`

func TestIntakeAndTelemetryWorkInBothShapes(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			team, receiver := harness.NewCluster(t), startRecorder(t)
			team.DefineKinds(t)
			shape.Values = fmt.Sprintf(`
config: {intake: {namespaces: [%[1]s], withoutArgo: [%[1]s]}}
pods: {replicas: 1, env: {OTEL_EXPORTER_OTLP_ENDPOINT: %q}}`, team.Namespace, receiver.url)
			l := team.Install(t, harness.ThisRelease(t), shape)

			apply := team.Tool(t, "kubectl", "apply", "--filename", "-")
			apply.Stdin = strings.NewReader(applied)
			harness.Output(t, apply)
			team.Kubectl(t, "wait", "workflow/applied", "--for=jsonpath={.status.phase}=Succeeded", "--timeout", harness.Timeout.String())
			harness.Await(t, "spans", func() bool { return len(receiver.started("v1/traces")) > 0 })
			if metrics := scrapeAll(t, l); !strings.Contains(metrics, `landfall_attempts_ended_total{cause="none"`) {
				t.Errorf("no pod has counted the step:\n%s", metrics)
			}
			l.CheckPermissions(t)
			team.Kubectl(t, "delete", "workflow/applied") // The intake must lift its finalizer.
			l.CheckServices(t)
		})
	}
}

// scrapeAll reads each pod's metrics as the chart's PodMonitor says to.
func scrapeAll(t *testing.T, l *harness.Installation) string {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(caOf(t, l)))
	scraper := &http.Client{Timeout: harness.Timeout, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "landfall.internal"}}}
	defer scraper.CloseIdleConnections()
	var all strings.Builder
	for ip := range strings.FieldsSeq(l.System.Kubectl(t, "get", "pods", "--output", "jsonpath={.items[*].status.podIP}")) {
		response, err := scraper.Get("https://" + net.JoinHostPort(ip, "9090") + "/metrics")
		harness.Check(t, err)
		_, err = io.Copy(&all, response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode != http.StatusOK {
			t.Errorf("the pod at %s answers %s (%v)", ip, response.Status, err)
		}
	}
	return all.String()
}
