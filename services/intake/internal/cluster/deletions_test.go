package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/intake/internal/scope"
)

func TestAMissingObjectCountsAsDeletedOnlyIfItWasInThisCluster(t *testing.T) {
	c := withNamespaceUID(t, "here")
	c.recordDeletion(&metav1.ObjectMeta{UID: "watched"})
	c.recordDeletion(cache.DeletedFinalStateUnknown{Obj: &metav1.ObjectMeta{UID: "relisted"}})
	for _, want := range []struct {
		uid, origin string
		deleted     bool
	}{
		{"watched", "elsewhere", true},
		{"relisted", "", true},
		{"unseen", "here", true},
		{"unseen", "elsewhere", false},
		{"unseen", "", false},
	} {
		key := crd.Key{Kind: spec.KindWorkflow, Namespace: "team", Name: "w"}
		deleted, err := c.WasDeleted(t.Context(), key, want.uid, map[string]string{spec.AnnotationObjectNamespaceUID: want.origin})
		if deleted != want.deleted || err != nil {
			t.Errorf("%+v: got %t, %v", want, deleted, err)
		}
	}
}

func withNamespaceUID(t *testing.T, uid string) *Cluster {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team", "uid": %q}}`, uid)
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Appendf(nil, "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]", server.URL)
	if err := os.WriteFile(kubeconfig, text, 0o600); err != nil {
		t.Fatal(err)
	}
	connection, err := crd.Connect(kubeconfig, "")
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(connection, scope.Scope{}, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	return c
}
