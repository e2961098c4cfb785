package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// portFile, in the data directory, holds the port that the collector chose for executors.
const portFile = "collector-port"

func (o Options) validateCollector() error {
	listenHost, _, err := net.SplitHostPort(o.CollectorListen)
	if err != nil {
		return fmt.Errorf("--collector-listen %q is not of the form HOST:PORT", o.CollectorListen)
	}
	advertisedHost, _, err := splitAdvertised(o.CollectorAdvertise)
	switch {
	case err != nil || o.Runtime != KubernetesRuntime:
		return err
	case isLoopback(listenHost):
		return fmt.Errorf("pods cannot reach the collector on the loopback address %s: "+
			"set --collector-listen to one that they can, or to 0.0.0.0:PORT", o.CollectorListen)
	case isLoopback(advertisedHost):
		return fmt.Errorf("pods cannot reach the collector on the loopback address %s: change --collector-advertise", o.CollectorAdvertise)
	}
	return nil
}

// splitAdvertised reads HOST, HOST:PORT or nothing.
func splitAdvertised(address string) (host, port string, err error) {
	if address == "" {
		return "", "", nil
	}
	if ip := net.ParseIP(address); ip != nil && !ip.IsUnspecified() {
		return address, "", nil // A pod's status gives an IPv6 address without brackets.
	}
	parsed, err := url.Parse("//" + address)
	if err != nil || parsed.Host != address || parsed.Hostname() == "" || isUnspecified(parsed.Hostname()) || !isPortOrEmpty(parsed.Port()) {
		return "", "", fmt.Errorf("--collector-advertise %q is not a HOST or HOST:PORT that executors can connect to", address)
	}
	return parsed.Hostname(), parsed.Port(), nil
}

func isPortOrEmpty(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil && number != 0
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func isUnspecified(host string) bool { return net.ParseIP(host).IsUnspecified() }

// listenForExecutors remembers what port 0 came to, since running executors must find a restarted collector.
func (o Options) listenForExecutors() (net.Listener, error) {
	host, port, _ := net.SplitHostPort(o.CollectorListen)
	if port != "0" {
		return listen("--collector-listen", o.CollectorListen)
	}
	path := filepath.Join(o.DataDir, portFile)
	if last, err := os.ReadFile(path); err == nil && len(last) > 0 {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, string(last)))
		if err == nil {
			return listener, nil
		}
		slog.Warn("the collector must change its port, so steps that are still running will be lost", "error", err)
	}
	listener, err := listen("--collector-listen", o.CollectorListen)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, []byte(portOf(listener)), 0o600); err != nil {
		return nil, errors.Join(fmt.Errorf("remember the collector's port: %w", err), listener.Close())
	}
	return listener, nil
}

// advertisedAddress is where executors are told to find the listener.
func (o Options) advertisedAddress(listener net.Listener) (string, error) {
	host, port, err := splitAdvertised(o.CollectorAdvertise)
	if port == "" {
		port = portOf(listener)
	}
	switch ip := addressOf(listener).Addr().Unmap(); {
	case host != "":
	case !ip.IsUnspecified():
		host = ip.String()
	case o.Runtime != KubernetesRuntime:
		host = "127.0.0.1"
	default:
		host, err = machineAddress()
	}
	return net.JoinHostPort(host, port), err
}

// replicaAddress leads to this listener alone, past any Service. It is empty on a machine that others cannot reach.
func replicaAddress(listener net.Listener) string {
	if !addressOf(listener).Addr().Unmap().IsUnspecified() {
		return listener.Addr().String()
	}
	host, err := machineAddress()
	if err != nil {
		return ""
	}
	return net.JoinHostPort(host, portOf(listener))
}

// installationAddress changes only when advertisedAddress does, but any process can work it out from its flags.
// It is exact if those leave no doubt that the two are the same.
func (o Options) installationAddress() (address string, exact bool) {
	host, port, _ := splitAdvertised(o.CollectorAdvertise)
	listenHost, listenPort, _ := net.SplitHostPort(o.CollectorListen)
	if host = cmp.Or(host, listenHost); host == "" || isUnspecified(host) {
		host, _ = machineAddress() // Without one, the collector does not start.
	}
	if port = cmp.Or(port, listenPort); port == "0" {
		port = filepath.Join(o.DataDir, portFile)
	} else {
		exact = o.CollectorAdvertise != "" || o.runs(Collector)
	}
	return net.JoinHostPort(host, port), exact
}

// machineAddress is the first address of this machine that others may be able to reach, IPv4 if it has one.
func machineAddress() (string, error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return "", fmt.Errorf("list this machine's addresses: %w", err)
	}
	if ip := firstReachable(addresses); ip != nil {
		return ip.String(), nil
	}
	return "", errors.New("this machine has no address that pods could reach: set --collector-advertise")
}

func firstReachable(addresses []net.Addr) (found net.IP) {
	for _, address := range addresses {
		network, ok := address.(*net.IPNet)
		switch {
		case !ok || !network.IP.IsGlobalUnicast():
		case network.IP.To4() != nil:
			return network.IP
		case found == nil:
			found = network.IP
		}
	}
	return found
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

func addressOf(listener net.Listener) netip.AddrPort {
	return listener.Addr().(*net.TCPAddr).AddrPort()
}

func portOf(listener net.Listener) string { return strconv.Itoa(int(addressOf(listener).Port())) }
