package webproxy

import (
	"net/url"
	"os"
	"testing"

	"golang.org/x/net/http/httpproxy"
)

func TestOnlyWhatIsOutsideTheClusterGoesThroughTheProxy(t *testing.T) {
	const resolvConf = "search team.svc.corp.k8s svc.corp.k8s corp.k8s example.com\nnameserver 10.96.0.10\n"
	for _, c := range []struct {
		apiServer, host string
		proxied         bool
	}{
		{"10.96.0.1", "10.96.0.1:443", false},
		{"fd00:10:96::1", "[fd00:10:96::1]:443", false},
		{"api.example.com", "api.example.com:443", true},
		{"10.96.0.1", "minio.storage.svc:9000", false},
		{"10.96.0.1", "dex.auth.svc.corp.k8s", false},
		{"10.96.0.1", "intranet.example.com", false},
		{"10.96.0.1", "registry.example.com", true},
		{"10.96.0.1", "10.0.0.8", true},
	} {
		config := httpproxy.Config{HTTPSProxy: "proxy:3128", NoProxy: exemptions("intranet.example.com", c.apiServer, resolvConf)}
		if proxy, err := config.ProxyFunc()(&url.URL{Scheme: "https", Host: c.host}); err != nil || (proxy != nil) != c.proxied {
			t.Errorf("%s: got the proxy %v, %v", c.host, proxy, err)
		}
	}
}

func TestNothingChangesOutsideAPod(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("HTTPS_PROXY", "proxy:3128")
	t.Setenv("NO_PROXY", "own")
	ExemptCluster()
	if got := os.Getenv("NO_PROXY"); got != "own" {
		t.Errorf("got %q", got)
	}
}
