// Package webproxy owns which hosts a program in a pod calls directly, although HTTPS_PROXY or
// HTTP_PROXY is set. A company's proxy is outside the cluster, and can reach nothing within it.
package webproxy

import (
	"cmp"
	"net"
	"os"
	"slices"
	"strings"
)

// cloudIdentities are the addresses at which clouds tell a pod who it is. A proxy would be told who the proxy is.
var cloudIdentities = []string{"169.254.0.0/16", "fd00:ec2::/64", "metadata.google.internal"}

// ExemptCluster adds the API server and the names of Services to this process's NO_PROXY.
// It must come before the first request, since net/http reads the variables once.
func ExemptCluster() {
	apiServer := os.Getenv("KUBERNETES_SERVICE_HOST")
	if apiServer == "" || cmp.Or(variable("HTTPS_PROXY"), variable("HTTP_PROXY")) == "" {
		return
	}
	resolvConf, _ := os.ReadFile("/etc/resolv.conf") // Without it, the usual domain will have to do.
	// With a valid name and no NUL in the value, this cannot fail.
	_ = os.Setenv("NO_PROXY", exemptions(variable("NO_PROXY"), apiServer, string(resolvConf)))
}

func variable(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name))) }

func exemptions(given, apiServer, resolvConf string) string {
	hosts := slices.Concat([]string{given, ".svc", ".svc.cluster.local"}, cloudIdentities)
	if net.ParseIP(apiServer) != nil { // A name is that of an endpoint outside, which may need the proxy.
		hosts = append(hosts, apiServer)
	}
	for line := range strings.Lines(resolvConf) {
		if domains, ok := strings.CutPrefix(line, "search"); ok {
			for domain := range strings.FieldsSeq(domains) {
				if strings.HasPrefix(domain, "svc.") {
					hosts = append(hosts, "."+strings.TrimSuffix(domain, "."))
				}
			}
		}
	}
	return strings.TrimPrefix(strings.Join(hosts, ","), ",")
}
