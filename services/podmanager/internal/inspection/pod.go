package inspection

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/kube/mesh"
)

// expiryNotice is shorter than the time for which Landfall renews ahead, so its own CA never earns the warning.
const expiryNotice = 30 * 24 * time.Hour

// spotLabels are those that Karpenter, EKS, GKE and AKS put on a node that may be taken back.
var spotLabels = map[string]string{
	"karpenter.sh/capacity-type":            "spot",
	"eks.amazonaws.com/capacityType":        "SPOT",
	"cloud.google.com/gke-spot":             "true",
	"cloud.google.com/gke-preemptible":      "true",
	"kubernetes.azure.com/scalesetpriority": "spot",
}

func serviceMesh(f Facts) *landfallv1.Condition {
	_, port, _ := net.SplitHostPort(variable(f.Pod, startup.EnvCollector))
	proxy, skipped := mesh.ProxyOf(f.Pod)
	switch {
	case proxy == "":
		return nil
	case slices.Contains(skipped, port):
		return note("a mesh adds %s to steps; the collector's port %s goes around it", proxy, port)
	case slices.ContainsFunc(f.Pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == proxy && c.RestartPolicy != nil }):
		return note("a mesh adds %s to steps as a native sidecar, which stays until they have reported", proxy)
	}
	return warning("Let steps' pods have the annotations in docs/operate/service-meshes.md, or run the proxy as a native sidecar.",
		"a mesh adds %s to steps, and the collector's port %s goes through it, so a result is late or lost if it quits first", proxy, port)
}

// httpProxy does not show the address, which may hold a password.
func httpProxy(f Facts) *landfallv1.Condition {
	if variable(f.Pod, "HTTPS_PROXY") == "" && variable(f.Pod, "HTTP_PROXY") == "" {
		return nil
	}
	return note("steps are given an HTTP proxy; artifact drivers and http templates use it, and executors reach the collector without it")
}

func collectorIPs(f Facts) *landfallv1.Condition {
	host, _, _ := net.SplitHostPort(variable(f.Pod, startup.EnvCollector))
	if host == "" || net.ParseIP(host) != nil || variable(f.Pod, startup.EnvCollectorIPs) != "" {
		return nil
	}
	return warning("Check --collector-advertise, and the pod-manager's DNS.",
		"the pod-manager cannot resolve %s, so a step without cluster DNS cannot reach the collector", host)
}

func caExpiry(f Facts) *landfallv1.Condition {
	text, _ := base64.StdEncoding.DecodeString(variable(f.Pod, startup.EnvCollectorCA)) // Without TLS there is none.
	var last time.Time
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil && certificate.NotAfter.After(last) {
			last = certificate.NotAfter
		}
	}
	if last.IsZero() || last.Sub(f.Now) > expiryNotice {
		return nil
	}
	return warning("Renew it. If the chart's own is in use, the pod-manager's log says why it could not.",
		"the authority that steps trust is valid only until %s", last.UTC().Format(time.DateOnly))
}

func controller(f Facts) *landfallv1.Condition {
	if metav1.GetControllerOf(f.Pod) != nil || slices.Contains(f.Denied, getNamespace) {
		return nil
	}
	return warning("See docs/operate/node-drains.md.", "the step's pod has no controller, so `kubectl drain` needs --force")
}

func karpenter(f Facts) *landfallv1.Condition {
	if _, ok := f.Node.Labels["karpenter.sh/nodepool"]; !ok {
		return nil
	}
	return note("Karpenter manages the step's node, and is asked to leave it until its steps have ended")
}

func spotNode(f Facts) *landfallv1.Condition {
	for label, value := range spotLabels {
		if f.Node.Labels[label] == value {
			return warning("Give steps a retryStrategy, which workflowDefaults can do for all.", "the step ran on a spot node, which the cloud may take back")
		}
	}
	return nil
}

func variable(pod *corev1.Pod, name string) string {
	for _, container := range pod.Spec.Containers {
		for _, variable := range container.Env {
			if strings.EqualFold(variable.Name, name) {
				return variable.Value
			}
		}
	}
	return ""
}
