package kube

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// routesPassed returns the IPs and the name servers that an init container is given.
func routesPassed(t *testing.T, r *routes, spec string) (passed [2]string) {
	launch := podruntime.Launch{CollectorAddress: "collector.landfall.svc:2745", CollectorReplica: "10.244.0.9:2745"}
	pod := parse[corev1.PodSpec](t, spec)
	pod.InitContainers = []corev1.Container{{Env: launch.ExecutorEnv("main")}, {Name: "users"}}
	r.addTo(t.Context(), &pod, launch)
	for _, variable := range pod.InitContainers[0].Env {
		switch variable.Name {
		case startup.EnvCollectorIPs:
			passed[0] = variable.Value
		case startup.EnvNameServers:
			passed[1] = variable.Value
		}
	}
	if env := pod.InitContainers[1].Env; env != nil {
		t.Errorf("a container with no executor got %v", env)
	}
	return passed
}

func TestPodsWithoutClusterDNSAreToldOtherRoutes(t *testing.T) {
	r := &routes{
		nameServers: nameServersIn("search svc\n#nameserver 10.0.0.1\nnameserver 127.0.0.53\nnameserver 10.96.0.10\nnameserver fd00::a\n"),
		lookUp: func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("::ffff:10.96.0.7"), netip.MustParseAddr("fd00::7"), netip.MustParseAddr("127.0.1.1")}, nil
		},
	}
	const ips, servers = "10.96.0.7:2745,[fd00::7]:2745", "10.96.0.10:53,[fd00::a]:53"
	for spec, want := range map[string][2]string{
		`{}`:                   {ips, ""},
		`{hostNetwork: true}`:  {ips, servers},
		`{dnsPolicy: Default}`: {ips, servers},
		`{dnsPolicy: None}`:    {ips, servers},
		`{hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet}`:                                          {ips, ""},
		`{hostNetwork: true, os: {name: windows}, securityContext: {windowsOptions: {hostProcess: true}}}`: {ips + ",10.244.0.9:2745", servers},
	} {
		if got := routesPassed(t, r, spec); got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestCollectorsIPFollowsItsServiceAndOutlastsTheDNS(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var answer string
		r := &routes{lookUp: func(context.Context, string, string) ([]netip.Addr, error) {
			if answer == "" {
				return nil, errors.New("no answer")
			}
			return []netip.Addr{netip.MustParseAddr(answer)}, nil
		}}
		for _, step := range []struct {
			after        time.Duration
			answer, want string
		}{{0, "10.96.0.7", "10.96.0.7"}, {time.Second, "10.96.0.8", "10.96.0.7"}, {ipsLifetime, "10.96.0.8", "10.96.0.8"}, {time.Hour, "", "10.96.0.8"}} {
			time.Sleep(step.after)
			answer = step.answer
			if got := routesPassed(t, r, `{}`)[0]; got != step.want+":2745" {
				t.Errorf("%v: got %s", step, got)
			}
		}
	})
}
