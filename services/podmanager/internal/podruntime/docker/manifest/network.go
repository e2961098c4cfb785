package manifest

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	corev1 "k8s.io/api/core/v1"
)

// connect puts a container in the pod's namespaces. Pods are on the engine's default network, where each
// reaches the others by IP, and which needs no cleaning up.
func (b Builder) connect(d *draft, c Container) error {
	spec := b.Spec()
	switch {
	case c.Role == Setup && (len(d.setup.Stage) == 0 || !b.HasDrivers):
		d.host.NetworkMode = network.NetworkNone // A network takes as long to set up as all the rest.
		return nil
	case spec.HostPID:
		d.host.PidMode = "host"
	case isSet(spec.ShareProcessNamespace) && b.needsPause() && c.Role != Pause:
		d.host.PidMode = container.PidMode("container:" + b.NameOf(pauseName))
	}
	if spec.HostIPC {
		d.host.IpcMode = container.IPCModeHost
	}
	if c.Role != Pause && b.needsPause() {
		pause := "container:" + b.NameOf(pauseName)
		d.host.NetworkMode, d.host.IpcMode = container.NetworkMode(pause), cmp.Or(d.host.IpcMode, container.IpcMode(pause))
		if b.Node.Podman { // Docker shares the name by itself, and refuses to be told it.
			d.Hostname = b.hostname()
		}
		return nil
	}
	if c.Role == Pause {
		d.host.IpcMode = cmp.Or(d.host.IpcMode, container.IPCModeShareable)
	}
	return b.ownNetwork(d)
}

func (b Builder) ownNetwork(d *draft) error {
	spec := b.Spec()
	// A resource step runs only Landfall's code, and a local cluster listens on this machine's loopback address.
	if d.host.NetworkMode = network.NetworkHost; !spec.HostNetwork && d.kubeconfig == nil {
		d.host.NetworkMode, d.Hostname = network.NetworkBridge, b.hostname()
	}
	for _, alias := range spec.HostAliases {
		for _, name := range alias.Hostnames {
			d.host.ExtraHosts = append(d.host.ExtraHosts, name+":"+alias.IP)
		}
	}
	d.host.Sysctls = map[string]string{}
	for _, sysctl := range b.podSecurity().Sysctls {
		d.host.Sysctls[sysctl.Name] = sysctl.Value
	}
	dns := cmp.Or(spec.DNSConfig, &corev1.PodDNSConfig{})
	for _, server := range dns.Nameservers {
		address, err := netip.ParseAddr(server)
		if err != nil {
			return fmt.Errorf("dnsConfig.nameservers: %q is not an IP address", server)
		}
		d.host.DNS = append(d.host.DNS, address)
	}
	for _, option := range dns.Options {
		d.host.DNSOptions = append(d.host.DNSOptions, strings.TrimSuffix(option.Name+":"+*cmp.Or(option.Value, new("")), ":"))
	}
	d.host.DNSSearch = dns.Searches
	return nil
}

func (p Pod) hostname() string {
	const longest = 63
	name := cmp.Or(p.Spec().Hostname, p.Pod.Name)
	return strings.TrimRight(name[:min(len(name), longest)], "-.")
}
