package kubelet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func newResolver(t *testing.T) Resolver {
	return Resolver{
		Pod: parse[corev1.Pod](t, "{metadata: {namespace: ns, labels: {team: blue}}, spec: {nodeName: node}, status: {podIP: 192.0.2.1}}"),
		Objects: *parse[Given](t, `
secrets:
- {metadata: {name: s}, stringData: {k: replaced}}
- {metadata: {name: s, namespace: ns}, data: {k: c2VjcmV0}}
- {metadata: {name: s, namespace: other}, stringData: {k: hidden}}
configMaps:
- {metadata: {name: c}, data: {k: text}, binaryData: {bin: Ynl0ZXM=}}
- {metadata: {name: empty}}`),
		Unsupported: func(feature string) error { return errors.New("unsupported: " + feature) },
	}
}

func TestEnv(t *testing.T) {
	for _, c := range []struct {
		container, want string
		notFound        bool
	}{
		{container: "envFrom: [{secretRef: {name: s}, prefix: S_}, {configMapRef: {name: c}}]", want: "S_k=secret k=text"},
		{container: "{envFrom: [{configMapRef: {name: c}}], env: [{name: k, value: '$(k) $(B)'}, {name: B, value: b}]}", want: "B=b k=text $(B)"},
		{container: "envFrom: [{configMapRef: {name: empty}}, {secretRef: {name: absent, optional: true}}]"},
		{container: "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: absent, optional: true}}}]"},
		{container: `env: [{name: A, valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}}]`, want: "A=blue"},
		{container: "env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]", want: "A=node"},
		{container: "env: [{name: A, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]", want: "A=192.0.2.1"},
		{container: "env: [{name: A, valueFrom: {configMapKeyRef: {name: c, key: bin}}}]", want: `env A: key "bin" not found in ConfigMap "c"`, notFound: true},
		{container: "envFrom: [{secretRef: {name: absent}}]", want: `envFrom: Secret "absent" not found in namespace "ns"`, notFound: true},
		{container: "env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]", want: "env A: unsupported"},
		{container: `env: [{name: A, value: "\0"}]`, want: "env A holds a NUL byte"},
	} {
		env, err := newResolver(t).Env(parse[corev1.Container](t, c.container))
		got := strings.Join(env.List(), " ")
		if err == nil && got != c.want || err != nil && (c.want == "" || !strings.HasPrefix(err.Error(), c.want)) || errors.Is(err, ErrNotFound) != c.notFound {
			t.Errorf("%s\ngave %q, %v; want %q", c.container, got, err, c.want)
		}
	}
}

func TestResourceFieldsRoundUpAndFallBackOnTheNode(t *testing.T) {
	r := newResolver(t)
	r.Capacity = *parse[corev1.ResourceList](t, "{cpu: 8, memory: 1Gi}")
	r.Pod.Spec = *parse[corev1.PodSpec](t, `
containers:
- name: main
  resources: {limits: {cpu: 1500m}, requests: {memory: 3Mi}}
  env:
  - {name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
  - {name: B, valueFrom: {resourceFieldRef: {resource: requests.cpu, divisor: 1m}}}
  - {name: C, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
  - {name: D, valueFrom: {resourceFieldRef: {resource: requests.memory, divisor: 1Mi}}}
  - {name: E, valueFrom: {resourceFieldRef: {resource: requests.cpu, containerName: side}}}
- {name: side}`)
	env, err := r.Env(&r.Pod.Spec.Containers[0])
	if got := strings.Join(env.List(), " "); got != "A=2 B=1500 C=1073741824 D=3 E=0" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestProjectWritesBinaryDataToo(t *testing.T) {
	dir := t.TempDir()
	if err := newResolver(t).Project(AsProjected(*parse[corev1.VolumeSource](t, "configMap: {name: c}")), dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"k": "text", "bin": "bytes"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestProbesGoToThePodsIPAndItsNamedPorts(t *testing.T) {
	task, err := newResolver(t).Probes(parse[corev1.Container](t, `
ports: [{name: web, containerPort: 8080}]
startupProbe: {tcpSocket: {port: 22}}
readinessProbe: {httpGet: {port: web, path: ready}}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(task.Probes[0].TCP, " ", task.Probes[1].URL); got != "192.0.2.1:22 http://192.0.2.1:8080/ready" {
		t.Errorf("got %s", got)
	}
}
