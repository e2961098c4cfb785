package intake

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
	"github.com/landfall-workflows/landfall/services/intake/internal/receipt"
)

// The intake's other tests are in test/cluster. This one needs a cache that lags, which no real cluster gives on demand.
func TestAStaleObjectDoesNotTerminateARetriedRunAgain(t *testing.T) {
	for passed, want := range map[string]int{"": 1, "Terminate": 0} {
		workflows := &countingWorkflows{}
		s := &Service{cluster: clusterWith(t, terminating(t, passed)), api: &client.Client{Workflows: workflows}}
		run := &landfallv1.Workflow{Namespace: "team", Name: "w", Phase: landfallv1.Phase_PHASE_RUNNING, Retries: 1}
		if err := s.steer(t.Context(), terminating(t, ""), run); err != nil || workflows.terminations != want {
			t.Errorf("with %q passed on: %d terminations (%v), want %d", passed, workflows.terminations, err, want)
		}
	}
}

func terminating(t *testing.T, passed string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow",
		"metadata": {"namespace": "team", "name": "w", "uid": "u"}, "spec": {"shutdown": "Terminate"}}`)); err != nil {
		t.Fatal(err)
	}
	receipt.Receipt{Passed: receipt.Wishes{Shutdown: passed}}.Attach(object)
	return object
}

func clusterWith(t *testing.T, object *unstructured.Unstructured) crd.Cluster {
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
	cluster, err := crd.Connect(kubeconfig, "")
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

type countingWorkflows struct {
	landfallv1.WorkflowServiceClient

	terminations int
}

func (w *countingWorkflows) TerminateWorkflow(context.Context, *landfallv1.TerminateWorkflowRequest, ...grpc.CallOption) (*landfallv1.TerminateWorkflowResponse, error) {
	w.terminations++
	return &landfallv1.TerminateWorkflowResponse{}, nil
}
