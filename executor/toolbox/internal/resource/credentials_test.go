package resource

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

func TestAWaitOutlastsItsToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	t.Setenv("KUBECONFIG", path)
	signIn := func(server, token string) {
		text := fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {token: %s}}],
			clusters: [{name: c, cluster: {server: "https://%s", insecure-skip-tls-verify: true}}]}`, token, server)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Error(err)
		}
	}
	var reads atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "status": {"phase": %q}}`
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/api/v1":
			fmt.Fprint(w, `{"resources": [{"name": "pods", "kind": "Pod", "namespaced": true}]}`)
		case r.Header.Get("Authorization") == "Bearer new":
			fmt.Fprintf(w, pod, "Succeeded")
		case reads.Add(1) == 1:
			fmt.Fprintf(w, pod, "Running")
		case reads.Load() == 3: // The renewal comes late.
			signIn(r.Host, "new")
			fallthrough
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	signIn(server.Listener.Addr().String(), "old")
	template := spec.Resource{Action: "get", Manifest: "{apiVersion: v1, kind: Pod, metadata: {name: p}}", SuccessCondition: "status.phase == Succeeded"}
	if _, err := Run(t.Context(), &template, nil, io.Discard); err != nil {
		t.Error(err)
	}
}
