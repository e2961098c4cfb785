package kube

import (
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/placement"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

const (
	ipsLifetime   = 10 * time.Second
	lookUpTimeout = time.Second
)

// routes gives executors ways to the collector that do not depend on their pod's DNS.
type routes struct {
	lookUp func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// nameServers is the value of startup.EnvNameServers.
	nameServers string

	mu      sync.Mutex
	address string
	ips     []string
	expires time.Time
}

func newRoutes() *routes {
	r := &routes{lookUp: net.DefaultResolver.LookupNetIP}
	if os.Getenv("KUBERNETES_SERVICE_HOST") != "" { // Only a pod's name servers are the cluster's.
		settings, _ := os.ReadFile("/etc/resolv.conf") // Executors can do without.
		r.nameServers = nameServersIn(string(settings))
	}
	return r
}

func nameServersIn(resolvConf string) string {
	var servers []string
	for line := range strings.Lines(resolvConf) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "nameserver" {
			if ip, err := netip.ParseAddr(words[1]); err == nil && !ip.IsLoopback() {
				servers = append(servers, net.JoinHostPort(words[1], "53"))
			}
		}
	}
	return strings.Join(servers, ",")
}

// addTo passes the routes to each of a pod's executors.
func (r *routes) addTo(ctx context.Context, pod *corev1.PodSpec, launch podruntime.Launch) {
	var env []corev1.EnvVar
	ips := r.ipsOf(ctx, launch.CollectorAddress)
	if placement.IsHostProcess(pod) && launch.CollectorReplica != "" && len(ips) > 0 {
		// Kubernetes does not promise that a Windows node can reach a Service's IP.
		ips = append(ips, launch.CollectorReplica)
	}
	if len(ips) > 0 {
		env = append(env, corev1.EnvVar{Name: startup.EnvCollectorIPs, Value: strings.Join(ips, ",")})
	}
	if r.nameServers != "" && !hasClusterDNS(pod) {
		env = append(env, corev1.EnvVar{Name: startup.EnvNameServers, Value: r.nameServers})
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i, c := range containers {
			if slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == startup.EnvCollector }) {
				containers[i].Env = slices.Concat(c.Env, env)
			}
		}
	}
}

func hasClusterDNS(pod *corev1.PodSpec) bool {
	if pod.HostNetwork {
		return pod.DNSPolicy == corev1.DNSClusterFirstWithHostNet && !placement.IsWindows(pod)
	}
	return pod.DNSPolicy != corev1.DNSDefault && pod.DNSPolicy != corev1.DNSNone
}

// ipsOf returns nothing for an address that is an IP already. While lookups fail, it has the last answer.
func (r *routes) ipsOf(ctx context.Context, address string) []string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || net.ParseIP(host) != nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if address != r.address {
		r.address, r.ips, r.expires = address, nil, time.Time{}
	}
	if time.Now().Before(r.expires) {
		return slices.Clone(r.ips)
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	if found, err := r.lookUp(ctx, "ip", host); err == nil {
		r.ips = nil
		for _, ip := range found {
			if ip = ip.Unmap(); ip.IsGlobalUnicast() {
				r.ips = append(r.ips, net.JoinHostPort(ip.String(), port))
			}
		}
	}
	r.expires = time.Now().Add(ipsLifetime)
	return slices.Clone(r.ips)
}
