package cluster_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/test/harness"
)

// serveToPods returns the host and port of a server that pods can reach.
func serveToPods(t *testing.T, handler http.HandlerFunc) string {
	listener, err := net.Listen("tcp", net.JoinHostPort(harness.Host(), "0"))
	harness.Check(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return listener.Addr().String()
}

func nodeCalled(t *testing.T, run *client.Run, name string) *landfallv1.Node {
	t.Helper()
	for _, node := range run.Nodes {
		if node.GetDisplayName() == name {
			return node
		}
	}
	t.Fatalf("there is no node %s", name)
	return nil
}

func TestResourceAndHTTPStepsActUnderTheWorkflowsAccount(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	l.Restrict(t)
	l.Allow(t, "default", "configmaps", "create")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "api"}, StringData: map[string]string{"token": "hush"}}
	_, err := l.Core.Secrets(l.Namespace).Create(t.Context(), secret, metav1.CreateOptions{})
	harness.Check(t, err)
	address := serveToPods(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, r.URL.Path, r.Header.Get("Token")) })
	name := l.Submit(t, header+`
  podGC: {strategy: OnPodCompletion, deleteDelayDuration: 0s}
  templates:
  - name: main
    dag:
      failFast: false
      tasks:
      - {name: make, template: make}
      - {name: peek, template: peek}
      - {name: call, template: call, depends: make, arguments: {parameters: [{name: made, value: "{{tasks.make.outputs.parameters.name}}"}]}}
  - name: make
    inputs: {artifacts: [{name: plan, path: /plan.yaml, raw: {data: "{apiVersion: v1, kind: ConfigMap, metadata: {name: chart}}"}}]}
    resource: {action: create, setOwnerReference: true, manifestFrom: {artifact: {name: plan}}}
    outputs: {parameters: [{name: name, valueFrom: {jqFilter: .metadata.name}}]}
  - name: peek
    resource: {action: get, flags: [secret, api]}
  - name: call
    inputs: {parameters: [{name: made}]}
    http:
      url: "http://`+address+`/{{inputs.parameters.made}}"
      headers: [{name: Token, valueFrom: {secretKeyRef: {name: api, key: token}}}]`)
	run := l.Wait(t, name, failed)
	if call := nodeCalled(t, run, "call"); call.GetOutputs().GetResult() != "/chart hush\n" {
		t.Errorf("got %v after %v", call, nodeCalled(t, run, "make"))
	}
	if message := nodeCalled(t, run, "peek").GetMessage(); !strings.Contains(message, l.Namespace+`:default" cannot get resource "secrets"`) {
		t.Errorf("got the message %q", message)
	}

	exists := func() bool {
		_, err := l.Core.ConfigMaps(l.Namespace).Get(t.Context(), "chart", metav1.GetOptions{})
		return err == nil
	}
	awaitNoPods(t, l, name)
	if !exists() {
		t.Fatal("the owned object did not outlive its step's pod")
	}
	l.CLI(t, "delete", name)
	harness.Await(t, "the owned object to go with its workflow", func() bool { return !exists() })
}

func TestArtifactsAreCollectedOnceTheirStoreIsBack(t *testing.T) {
	l := start(t, harness.Setup{OneProcess: true})
	s3, secrets := l.S3(t)
	direct, err := bucket.Open(&spec.ArtifactLocation{S3: new(*s3)}, secrets)
	harness.Check(t, err)
	awaitKeys := func(want ...string) {
		harness.Await(t, fmt.Sprint("the keys ", want), func() bool {
			var keys []string
			for object, err := range direct.List(t.Context(), l.Namespace+"/") {
				harness.Check(t, err)
				keys = append(keys, strings.TrimPrefix(object.Key, l.Namespace+"/"))
			}
			return slices.Equal(keys, want)
		})
	}
	var down atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s3.Endpoint})
	s3.Endpoint = serveToPods(t, func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			proxy.ServeHTTP(w, r)
		}
	})
	dir, err := json.Marshal(s3)
	harness.Check(t, err)
	name := l.Submit(t, header+`
  artifactGC: {strategy: OnWorkflowDeletion}
  templates:
  - name: main
    steps: [[{name: write, template: write}], [{name: list, template: list}]]
  - name: write
    archiveLocation: {s3: `+string(dir)+`}
    container: {image: busybox, command: [sh, -c, "mkdir -p /tmp/late/deep && touch /tmp/early /tmp/late/deep/file"]}
    outputs:
      artifacts:
      - {name: early, path: /tmp/early, artifactGC: {strategy: OnWorkflowCompletion}}
      - {name: late, path: /tmp/late, archive: {none: {}}}
  - name: list
    data: {source: {artifactPaths: {name: all, s3: `+string(dir)+`}}, transformation: [{expression: len(data)}]}`)
	if listed := nodeCalled(t, l.Wait(t, name, succeeded), "list").GetOutputs().GetResult(); listed != "2" {
		t.Errorf("the data step saw %s keys", listed)
	}
	awaitKeys("late/deep/file")

	down.Store(true)
	l.CLI(t, "delete", name)
	harness.Await(t, "a helper workflow to show why it cannot delete", func() bool {
		return slices.ContainsFunc(strings.Fields(l.CLI(t, "list", "--running", "-o", "name", "-l", spec.LabelArtifactsOf+"="+name)),
			func(helper string) bool { return strings.Contains(l.CLI(t, "get", helper, "-o", "json"), "HTTP 503") })
	})
	down.Store(false)
	awaitKeys()
}
