package workflowsync

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/intake/internal/cluster"
	"github.com/landfall-workflows/landfall/services/intake/internal/scope"
	"github.com/landfall-workflows/landfall/services/intake/internal/submission"
)

// The intake's other tests are in test/cluster. This one needs a cache that lags, which no real cluster gives on demand.
func TestAStaleObjectDoesNotTerminateARetriedRunAgain(t *testing.T) {
	for applied, want := range map[string]int{"": 1, "Terminate": 0} {
		workflows := &countingWorkflows{}
		r := &Reconciler{Cluster: clusterWith(t, terminating(t, applied)), API: &client.Client{Workflows: workflows}}
		run := &landfallv1.Workflow{Namespace: "team", Name: "w", Phase: landfallv1.Phase_PHASE_RUNNING, Retries: 1}
		if err := r.applyControls(t.Context(), terminating(t, ""), run); err != nil || workflows.terminations != want {
			t.Errorf("with %q applied: %d terminations (%v), want %d", applied, workflows.terminations, err, want)
		}
	}
}

func terminating(t *testing.T, applied string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow",
		"metadata": {"namespace": "team", "name": "w", "uid": "u"}, "spec": {"shutdown": "Terminate"}}`)); err != nil {
		t.Fatal(err)
	}
	submission.Record{Applied: submission.Controls{Shutdown: applied}}.Attach(object)
	return object
}

func clusterWith(t *testing.T, object *unstructured.Unstructured) *cluster.Cluster {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object) // The client would notice.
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
	view, err := cluster.New(connection, scope.Scope{}, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	return view
}

type countingWorkflows struct {
	landfallv1.WorkflowServiceClient

	terminations int
}

func (w *countingWorkflows) TerminateWorkflow(context.Context, *landfallv1.TerminateWorkflowRequest, ...grpc.CallOption) (*landfallv1.TerminateWorkflowResponse, error) {
	w.terminations++
	return &landfallv1.TerminateWorkflowResponse{}, nil
}
