package process

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landfall-workflows/landfall/executor/startup"
)

// maxLastLine bounds what a message quotes of an init container's output.
const maxLastLine = 512

func (p *planner) initContainers() ([]startup.Container, error) {
	var all []startup.Container
	for _, spec := range p.pod.Spec.InitContainers {
		c, err := p.container(&spec, nil)
		if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			err = needsCluster("restartPolicy: Always (`sidecars` work here)")
		}
		if err != nil {
			return nil, fmt.Errorf("init container %q: %w", spec.Name, err)
		}
		c.Errand = &startup.LocalTask{Command: spec.Command, Args: spec.Args}
		all = append(all, c)
	}
	return all, nil
}

// lastLine quotes the last line of a file, if it has one.
func lastLine(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	end := make([]byte, maxLastLine)
	n, _ := file.ReadAt(end, max(info.Size()-maxLastLine, 0))
	if end = bytes.TrimSpace(end[:n]); len(end) == 0 {
		return ""
	}
	return ": " + strings.ToValidUTF8(string(end[bytes.LastIndexByte(end, '\n')+1:]), "\uFFFD")
}

// probes returns what must pass for a container to be ready, or nil if nothing must.
func probes(c *corev1.Container) (*startup.LocalTask, error) {
	var all []startup.Probe
	for _, declared := range []struct {
		field string
		spec  *corev1.Probe
	}{{"startupProbe", c.StartupProbe}, {"readinessProbe", c.ReadinessProbe}} {
		if declared.spec == nil {
			continue
		}
		p, err := probe(declared.spec, c.Ports)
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

func probe(spec *corev1.Probe, ports []corev1.ContainerPort) (p startup.Probe, err error) {
	p.Delay = time.Duration(spec.InitialDelaySeconds) * time.Second
	p.Timeout = time.Duration(max(spec.TimeoutSeconds, 1)) * time.Second
	p.Passes = max(spec.SuccessThreshold, 1)
	switch {
	case spec.Exec != nil && len(spec.Exec.Command) > 0:
		p.Exec = spec.Exec.Command
	case spec.TCPSocket != nil:
		p.TCP, err = address(spec.TCPSocket.Host, spec.TCPSocket.Port, ports)
	case spec.GRPC != nil:
		p.GRPC, err = address("", intstr.FromInt32(spec.GRPC.Port), nil)
		p.Service = *cmp.Or(spec.GRPC.Service, new(""))
	case spec.HTTPGet != nil:
		get, headers := spec.HTTPGet, http.Header{}
		for _, header := range get.HTTPHeaders {
			headers.Add(header.Name, header.Value)
		}
		var host string
		host, err = address(get.Host, get.Port, ports)
		scheme := strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)))
		p.URL, p.Headers = scheme+"://"+host+"/"+strings.TrimPrefix(get.Path, "/"), headers
	default:
		err = errors.New("it needs one of exec.command, httpGet, tcpSocket and grpc")
	}
	return p, err
}

func address(host string, port intstr.IntOrString, declared []corev1.ContainerPort) (string, error) {
	number := port.IntValue()
	for _, named := range declared {
		if port.Type == intstr.String && named.Name == port.StrVal {
			number = int(named.ContainerPort)
		}
	}
	if number < 1 || number > 65535 {
		return "", fmt.Errorf("port %s is neither a port's number nor a name in `ports`", &port)
	}
	return net.JoinHostPort(cmp.Or(host, podIP), strconv.Itoa(number)), nil
}
