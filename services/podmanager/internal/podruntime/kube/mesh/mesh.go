// Package mesh owns the annotations that let a step's pod work in Istio and in Linkerd.
//
// A mesh sends a pod's connections to its proxy, which is not there before init containers have ended,
// and may leave before the executor has reported. An annotation takes a port out of the mesh, but for
// every container, and in place of the namespace's and the mesh's own list. So the package asks for as
// little as it can, and learns what is there already from the pod that admission would make.
package mesh

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/podspec"
)

const (
	istioRanges = "traffic.sidecar.istio.io/excludeOutboundIPRanges"
	istioConfig = "proxy.istio.io/config"
)

// kind has the names that one mesh uses.
type kind struct {
	// proxy is its container. setUp is the init container that redirects traffic, where no CNI plug-in does.
	proxy, setUp string
	// ports is the annotation that lists the outbound ports to leave alone. portsFlag is setUp's for the same.
	ports, portsFlag string
	// native is the annotation that asks for the proxy as a native sidecar.
	native string
}

var (
	istio = kind{
		proxy: "istio-proxy", setUp: "istio-init",
		ports: "traffic.sidecar.istio.io/excludeOutboundPorts", portsFlag: "-o",
		native: "sidecar.istio.io/nativeSidecar",
	}
	linkerd = kind{
		proxy: "linkerd-proxy", setUp: "linkerd-init",
		ports: "config.linkerd.io/skip-outbound-ports", portsFlag: "--outbound-ports-to-ignore",
		native: "config.alpha.linkerd.io/proxy-enable-native-sidecar",
	}
	kinds = []kind{istio, linkerd}
)

// injection is what a mesh does to a pod. The zero value says that there is no mesh.
type injection struct {
	kind kind
	// blocksInit says that our init container's connections go to a proxy that has yet to start.
	blocksInit bool
	// startsLate says that the step's containers do not wait for the proxy.
	startsLate bool
	// orderIsChosen says that the pod or its namespace has asked for a native sidecar, or for none.
	orderIsChosen bool
	capturesDNS   bool
	// ports and ranges are what is out of the mesh already.
	ports, ranges string
	// httpProxies has the URLs of the HTTP proxies that our init container is given.
	httpProxies []string
}

// inspect reads a pod as admission left it.
func inspect(pod *corev1.Pod) injection {
	all := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	find := func(name string) int {
		return slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == name })
	}
	for _, k := range kinds {
		proxy, setUp, ours := find(k.proxy), find(k.setUp), find(podspec.InitContainer)
		if proxy < 0 {
			continue
		}
		seen := injection{kind: k, ports: pod.Annotations[k.ports], ranges: pod.Annotations[istioRanges]}
		// An API server that knows no native sidecars drops the policy.
		isNative := proxy < len(pod.Spec.InitContainers) && all[proxy].RestartPolicy != nil
		seen.blocksInit = setUp < ours && (!isNative || ours < proxy)
		seen.startsLate = proxy > len(pod.Spec.InitContainers)
		seen.capturesDNS, _ = strconv.ParseBool(strings.Join(variables(all[proxy], "ISTIO_META_DNS_CAPTURE"), ""))
		for key := range pod.Annotations {
			seen.orderIsChosen = seen.orderIsChosen || key == k.native || strings.HasSuffix(key, "linkerd.io/proxy-enable-native-sidecar")
		}
		if setUp >= 0 {
			seen.ports = merge(seen.ports, flag(all[setUp].Args, k.portsFlag))
		}
		if ours >= 0 {
			seen.httpProxies = httpProxies(all[ours])
		}
		return seen
	}
	return injection{}
}

func httpProxies(container corev1.Container) []string {
	return variables(container, "HTTP_PROXY", "HTTPS_PROXY")
}

func variables(container corev1.Container, names ...string) (values []string) {
	for _, variable := range container.Env {
		if variable.Value != "" && slices.Contains(names, strings.ToUpper(variable.Name)) {
			values = append(values, variable.Value)
		}
	}
	return values
}

func flag(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

// merge joins lists that have commas, without repeats.
func merge(lists ...string) string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return strings.Join(items, ",")
}

// ProxyOf names the container that a mesh has added to a pod, if any, and the outbound ports that go around it.
func ProxyOf(pod *corev1.Pod) (container string, skipped []string) {
	seen := inspect(pod)
	return seen.kind.proxy, strings.Split(merge(seen.ports), ",")
}
