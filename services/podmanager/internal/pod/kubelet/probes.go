package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// Probes returns what must pass for a container to be ready, or nil if nothing must.
func (r Resolver) Probes(c *corev1.Container) (*startup.LocalTask, error) {
	var all []startup.Probe
	for _, declared := range []struct {
		field string
		spec  *corev1.Probe
	}{{"startupProbe", c.StartupProbe}, {"readinessProbe", c.ReadinessProbe}} {
		if declared.spec == nil {
			continue
		}
		p, err := r.Probe(declared.spec, c.Ports)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", declared.field, err)
		}
		all = append(all, p)
	}
	if len(all) == 0 {
		return nil, nil
	}
	return &startup.LocalTask{Probes: all}, nil
}

// Probe works out one probe, which is tried until it passes.
func (r Resolver) Probe(spec *corev1.Probe, ports []corev1.ContainerPort) (p startup.Probe, err error) {
	p.Delay = time.Duration(spec.InitialDelaySeconds) * time.Second
	p.Timeout = time.Duration(max(spec.TimeoutSeconds, 1)) * time.Second
	p.Passes = max(spec.SuccessThreshold, 1)
	switch {
	case spec.Exec != nil && len(spec.Exec.Command) > 0:
		p.Exec = spec.Exec.Command
	case spec.TCPSocket != nil:
		p.TCP, err = r.address(spec.TCPSocket.Host, spec.TCPSocket.Port, ports)
	case spec.GRPC != nil:
		p.GRPC, err = r.address("", intstr.FromInt32(spec.GRPC.Port), nil)
		p.Service = *cmp.Or(spec.GRPC.Service, new(""))
	case spec.HTTPGet != nil:
		get, headers := spec.HTTPGet, http.Header{}
		for _, header := range get.HTTPHeaders {
			headers.Add(header.Name, header.Value)
		}
		var host string
		host, err = r.address(get.Host, get.Port, ports)
		scheme := strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)))
		p.URL, p.Headers = scheme+"://"+host+"/"+strings.TrimPrefix(get.Path, "/"), headers
	default:
		err = errors.New("it needs one of exec.command, httpGet, tcpSocket and grpc")
	}
	return p, err
}

func (r Resolver) address(host string, port intstr.IntOrString, declared []corev1.ContainerPort) (string, error) {
	number := port.IntValue()
	for _, named := range declared {
		if port.Type == intstr.String && named.Name == port.StrVal {
			number = int(named.ContainerPort)
		}
	}
	if number < 1 || number > 65535 {
		return "", fmt.Errorf("port %s is neither a port's number nor a name in `ports`", &port)
	}
	return net.JoinHostPort(cmp.Or(host, r.Pod.Status.PodIP), strconv.Itoa(number)), nil
}
