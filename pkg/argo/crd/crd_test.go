package crd

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// What is taken for gone has its runs deleted.
func TestAKindThatIsNotServedIsNoSignThatAnObjectIsGone(t *testing.T) {
	const notFound = `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404, "details": %s}`
	for _, c := range []struct {
		contentType, body string
		gone              bool
	}{
		{"application/json", fmt.Sprintf(notFound, `{"name": "x"}`), true},
		{"application/json", fmt.Sprintf(notFound, `{}`), false},
		{"text/plain", "404 page not found", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, c.body)
		}))
		_, err := Cluster{dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL})}.Get(t.Context(), Key{spec.KindWorkflow, "team", "x"})
		server.Close()
		if gone := err == nil; gone != c.gone {
			t.Errorf("%s: got the error %v", c.body, err)
		}
	}
}

func TestReferencesAreFoundAtAnyDepth(t *testing.T) {
	object := parse(t, `
kind: CronWorkflow
spec:
  workflowSpec:
    workflowTemplateRef: {name: base}
    hooks: {exit: {templateRef: {name: shared, clusterScope: true}}}
    templates: [{steps: [[{templateRef: {name: library}}, {templateRef: {name: "{{item}}"}}, {templateRef: 7}]]}]`)
	var got []string
	for _, key := range References(object, "team") {
		got = append(got, key.String())
	}
	slices.Sort(got)
	if want := []string{"ClusterWorkflowTemplate shared", "WorkflowTemplate team/base", "WorkflowTemplate team/library"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMarksHoldOnlyUnderTheObjectsOwnName(t *testing.T) {
	object := parse(t, `
kind: Workflow
metadata:
  {namespace: team, name: x, uid: u1, finalizers: [f], labels: {landfall.io/object-uid: u0}, annotations: {landfall.io/receipt: r}}`)
	m, key := ManifestWithOrigin(object), KeyOf(object)
	if strings.Contains(m.String(), "receipt") || strings.Contains(m.String(), "finalizers") {
		t.Errorf("got %s", m)
	}
	if got := MadeFrom(key, m.Metadata.Labels, m.Metadata.Annotations); got != "u1" {
		t.Errorf("got %q", got)
	}
	key.Name = "x-resubmitted"
	if got := MadeFrom(key, m.Metadata.Labels, m.Metadata.Annotations); got != "" {
		t.Errorf("a copy is taken to come from %q", got)
	}
}
