package docker_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/landfall-workflows/landfall/test/harness"
)

const usesToolbox = `{apiVersion: v1, kind: Secret, metadata: {name: store}, stringData: {user: ada, password: hunter2}}
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {generateName: toolbox-}
spec:
  entrypoint: main
  templates:
  - {name: main, steps: [[{name: create, template: create}, {name: store, template: store}]]}
  - name: create
    resource: {action: create, manifest: "{apiVersion: v1, kind: ConfigMap, metadata: {name: made}}"}
  - name: store
    container: {image: busybox, command: [sh, -c, "printf stored >/tmp/out"], securityContext: {runAsUser: 7}}
    outputs:
      artifacts:
      - name: out
        path: /tmp/out
        archive: {none: {}}
        http:
          url: "{{workflow.parameters.store}}/out"
          auth: {basicAuth: {usernameSecret: {name: store, key: user}, passwordSecret: {name: store, key: password}}}
`

// The cluster is at the loopback address of the engine's machine, as a local one is.
func TestTheToolboxReachesAStoreAndTheGrantedCluster(t *testing.T) {
	t.Parallel()
	engine := harness.StartEngine(t, "docker")
	var received sync.Map
	mock := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		received.Store(r.Method+" "+r.URL.Path, password+" "+string(body))
		if r.Method == http.MethodGet {
			body = []byte(`{"groupVersion": "v1", "resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true}]}`)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}))
	harness.Check(t, mock.Listener.Close())
	mock.Listener = engine.Listen(t)
	mock.Start()
	defer mock.Close()
	port, kubeconfig := mock.URL[strings.LastIndex(mock.URL, ":"):], filepath.Join(t.TempDir(), "config")
	const config = "{clusters: [{name: c, cluster: {server: 'http://127.0.0.1%s'}}], contexts: [{name: mock, context: {cluster: c}}]}"
	harness.Check(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, config, port), 0o600))
	gateway := engine.Docker(t, "run", "--rm", "busybox", "sh", "-c", "ip route | awk '/default/ {print $3}'")

	run, temp := runOn(t, engine, "-", "--context", "mock", "-p", "store=http://"+gateway+port)
	run.Env, run.Stdin = append(run.Env, "KUBECONFIG="+kubeconfig), strings.NewReader(usesToolbox)
	succeedsAndLeavesNothing(t, engine, run, temp)
	for call, want := range map[string]string{"PUT /out": "hunter2 stored", "POST /api/v1/namespaces/default/configmaps": `"name":"made"`} {
		if got, _ := received.Load(call); !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %v", call, got)
		}
	}
}
