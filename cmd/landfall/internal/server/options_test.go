package server

import (
	"net"
	"slices"
	"strings"
	"testing"
)

var asProcesses = RuntimeOptions{Runtime: ProcessRuntime}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func TestServicesGoByEitherName(t *testing.T) {
	services, err := ParseServices([]string{"podmanager", "result-collector", "pod-manager"})
	check(t, err)
	if !slices.Equal(services, []Service{PodManager, Collector}) {
		t.Errorf("got %v", services)
	}
	_, err = ParseServices([]string{"controller"})
	wantError(t, err, `"controller"`, "orchestrator")
}

func TestOptionsThatCannotWorkAreRefused(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(*Options)
	}{
		{`--runtime is "podman"`, func(o *Options) { o.Runtime = "podman" }},
		{"--data-dir", func(o *Options) { o.DataDir = "" }},
		{"HOST:PORT", func(o *Options) { o.CollectorListen = "2750" }},
		{"loopback address 127.0.0.1:0", func(o *Options) { o.CollectorListen = "127.0.0.1:0" }},
		{"loopback address [::1]:1", func(o *Options) { o.CollectorListen = "[::1]:1" }},
		{"loopback address localhost", func(o *Options) { o.CollectorAdvertise = "localhost" }},
		{"--collector-advertise", func(o *Options) { o.CollectorAdvertise = "0.0.0.0:1" }},
		{"--collector-advertise", func(o *Options) { o.CollectorAdvertise = "http://collector:1" }},
		{"--collector-advertise", func(o *Options) { o.CollectorAdvertise = "collector:0" }},
	} {
		options := Options{Services: Services, RuntimeOptions: RuntimeOptions{Runtime: KubernetesRuntime}, DataDir: "data", CollectorListen: ":0"}
		check(t, options.Validate())
		c.change(&options)
		wantError(t, options.Validate(), c.want)
	}
}

func TestPeerPortsOpenOnlyForCallersElsewhere(t *testing.T) {
	for _, c := range []struct {
		options Options
		want    []string
	}{
		{Options{Services: Services}, nil},
		{Options{Services: []Service{Gateway}, PeerListen: ":1"}, nil},
		{Options{Services: []Service{PodManager}}, []string{"127.0.0.1:2748"}},
		{Options{Services: []Service{Orchestrator, PodManager, Collector, Scheduler}}, []string{"127.0.0.1:2747", "127.0.0.1:2749", "127.0.0.1:2750"}},
		{Options{Services: Services, PeerListen: ":1"}, []string{":1"}},
	} {
		if got := c.options.peerListenAddresses(); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.options.Services, got, c.want)
		}
	}
}

func TestCollectorKeepsItsPortUnlessThatIsTaken(t *testing.T) {
	options := Options{DataDir: t.TempDir(), CollectorListen: "127.0.0.1:0"}
	open := func() net.Listener {
		listener, err := options.listenForExecutors()
		check(t, err)
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	first := open()
	moved := open()
	check(t, first.Close())
	check(t, moved.Close())
	if again := open(); portOf(again) != portOf(moved) {
		t.Errorf("got port %s, want %s", portOf(again), portOf(moved))
	}
}

// boundTo is a listener of which only the address is used.
type boundTo struct {
	net.Listener
	ip string
}

func (b boundTo) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(b.ip), Port: 7} }

func TestAdvertisedAddress(t *testing.T) {
	for _, c := range []struct{ bound, advertise, want string }{
		{"192.0.2.1", "", "192.0.2.1:7"},
		{"::", "", "127.0.0.1:7"},
		{"::", "collector", "collector:7"},
		{"::", "[2001:db8::1]", "[2001:db8::1]:7"},
		{"::", "2001:db8::1", "[2001:db8::1]:7"},
		{"192.0.2.1", "collector:8", "collector:8"},
	} {
		got, err := Options{RuntimeOptions: asProcesses, CollectorAdvertise: c.advertise}.advertisedAddress(boundTo{ip: c.bound})
		if got != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestReplicaAddressIsAnIPThatOthersCanReach(t *testing.T) {
	var own string
	if host, err := machineAddress(); err == nil {
		own = net.JoinHostPort(host, "7")
	}
	for bound, want := range map[string]string{"192.0.2.1": "192.0.2.1:7", "2001:db8::1": "[2001:db8::1]:7", "::": own, "0.0.0.0": own} {
		if got := replicaAddress(boundTo{ip: bound}); got != want {
			t.Errorf("bound to %s: got %q, want %q", bound, got, want)
		}
	}
}

func TestMachineAddressIsNeitherLoopbackNorLinkLocal(t *testing.T) {
	var addresses []net.Addr
	for _, c := range []struct{ add, want string }{
		{"127.0.0.1", "<nil>"}, {"fe80::1", "<nil>"}, {"2001:db8::1", "2001:db8::1"}, {"192.0.2.1", "192.0.2.1"}, {"192.0.2.2", "192.0.2.1"},
	} {
		addresses = append(addresses, &net.IPNet{IP: net.ParseIP(c.add)})
		if got := firstReachable(addresses).String(); got != c.want {
			t.Errorf("of %v: got %s, want %s", addresses, got, c.want)
		}
	}
}
