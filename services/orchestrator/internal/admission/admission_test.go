package admission_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/admission"
)

func manifest(kind, metadata string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: " + kind + ", metadata: {name: a, " + metadata + "}, spec: {}}\n"
}

func TestLoadWorkflowRefusesAnotherKindCountOrNamespace(t *testing.T) {
	for text, want := range map[string]string{
		manifest("WorkflowTemplate", ""):                              "exactly one document",
		manifest("Workflow", "") + "---\n" + manifest("Workflow", ""): "exactly one document",
		manifest("Workflow", "namespace: other"):                      `is for namespace "other"`,
	} {
		if _, problems := admission.LoadWorkflow(text, spec.KindWorkflow, "team"); !problems.Refuse() || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, problems, want)
		}
	}
}

func TestLoadWorkflowSetsTheNamespaceAndDropsKubectlsCopy(t *testing.T) {
	text := manifest("Workflow", "annotations: {kubectl.kubernetes.io/last-applied-configuration: copy}")
	document, problems := admission.LoadWorkflow(text, spec.KindWorkflow, "team")
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	if w := document.Workflow; w.Namespace != "team" || len(w.Annotations) > 0 {
		t.Errorf("got %v", w.ObjectMeta)
	}
}

func TestAGeneratedNameFitsInALabel(t *testing.T) {
	for prefix, want := range map[string]int{"a-": 7, strings.Repeat("a", 100): 63} {
		if name := admission.GenerateName(prefix); len(name) != want {
			t.Errorf("%q has not %d characters", name, want)
		}
	}
}
