package mesh

import (
	"net/netip"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// firstOwnPort is the first that can be the collector's alone. A load balancer's 443 is everybody's.
const firstOwnPort = 1024

// annotate adds to a pod what its injection calls for.
func annotate(pod *metav1.ObjectMeta, seen injection, needs Needs) {
	add := func(key string, lists ...string) {
		metav1.SetMetaDataAnnotation(pod, key, merge(append([]string{pod.Annotations[key]}, lists...)...))
	}
	if port := strconv.Itoa(needs.CollectorPort); needs.CollectorPort >= firstOwnPort || seen.blocksInit && needs.Stages {
		for _, k := range kinds {
			switch seen.kind {
			case k:
				add(k.ports, seen.ports, port)
			case kind{}:
				add(k.ports, port) // In case the namespace has joined a mesh since it was looked at.
			}
		}
	}
	if seen.kind == istio && seen.startsLate {
		holdUntilProxyStarts(pod)
	}
	if !seen.blocksInit || len(needs.Sources) == 0 {
		return
	}
	sources := needs.Sources
	for _, proxy := range seen.httpProxies {
		sources = append(sources[:len(sources):len(sources)], sourceAt(proxy, "http"))
	}
	for _, source := range sources {
		ip, err := netip.ParseAddr(source.Host)
		switch {
		case source.Port == "":
		case seen.kind == istio && source.Host == metadataService:
			add(istioRanges, seen.ranges, metadataRanges)
		case seen.kind == istio && err == nil:
			add(istioRanges, seen.ranges, netip.PrefixFrom(ip, ip.BitLen()).String())
		case seen.capturesDNS:
			add(seen.kind.ports, seen.ports, source.Port, "53")
		default:
			add(seen.kind.ports, seen.ports, source.Port)
		}
	}
}

// holdUntilProxyStarts keeps the command from starting with no network, unless the user has a say in that.
// The claim would not wait for the proxy, since it goes around it. Linkerd holds containers by default.
func holdUntilProxyStarts(pod *metav1.ObjectMeta) {
	const hold = "holdApplicationUntilProxyStarts"
	var config map[string]any
	if err := yaml.Unmarshal([]byte(pod.Annotations[istioConfig]), &config); err != nil || config[hold] != nil {
		return
	}
	if config == nil {
		config = map[string]any{}
	}
	config[hold] = true
	if text, err := yaml.Marshal(config); err == nil {
		metav1.SetMetaDataAnnotation(pod, istioConfig, string(text))
	}
}
