package resource

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// What needs an API server is tested in test/toolbox.

func sample(t *testing.T) *unstructured.Unstructured {
	objects, err := parseManifest([]byte(`---
# nothing here
---
{apiVersion: batch/v1, kind: Job, metadata: {name: haul}, status: {succeeded: 3, bytes: 9007199254740993, conditions: [{type: Complete}]}}`))
	if err != nil || len(objects) != 1 {
		t.Fatalf("got %v (%v)", objects, err)
	}
	return objects[0]
}

func TestConditionsGoByTheObjectsFields(t *testing.T) {
	for _, c := range []struct{ success, failure, want string }{
		{"", "", "met"},
		{"status.succeeded > 2, status.conditions.0.type == Complete", "status.failed > 0", "met"},
		{"status.succeeded > 2, status.conditions.1.type == Complete", "", "open"},
		{"status.phase != Running, !status.failed", "", "met"},
		{"status.succeeded", "status.failed > 0, metadata.name in (haul, tow)", "failure condition 'metadata.name in (haul,tow)' evaluated true"},
	} {
		parsed, err := parseConditions(&spec.Resource{SuccessCondition: c.success, FailureCondition: c.failure})
		if err != nil {
			t.Fatal(err)
		}
		got := "open"
		if met, err := parsed.evaluate(sample(t)); err != nil {
			got = err.Error()
		} else if met {
			got = "met"
		}
		if got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestOutputsComeFromTheObjects(t *testing.T) {
	for _, c := range []struct {
		from    spec.ValueFrom
		objects int
		want    string
	}{
		{spec.ValueFrom{JSONPath: "{.metadata.name}:{.status.absent}"}, 1, "haul:"},
		{spec.ValueFrom{JSONPath: "{.status.conditions}"}, 1, `[{"type":"Complete"}]`},
		{spec.ValueFrom{JSONPath: "{.items[*].metadata.name}"}, 2, "haul haul"},
		{spec.ValueFrom{JQFilter: ".metadata.name, .status.bytes, {n: (.status.succeeded + 1)}"}, 1, "haul\n9007199254740993\n{\"n\":4}"},
		{spec.ValueFrom{JQFilter: ".metadata.name", Default: new(spec.Text("none"))}, 0, "none"},
	} {
		readers, err := parseOutputs([]spec.Parameter{{Name: "fixed"}, {Name: "read", ValueFrom: &c.from}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := readOutputs(t.Context(), readers, []*unstructured.Unstructured{sample(t), sample(t)}[:c.objects])
		if err != nil || len(got) != 1 || got[0].Value != c.want {
			t.Errorf("got %q (%v), want %q", got, err, c.want)
		}
	}
}

func TestAnInvalidTemplateIsRefusedBeforeAnythingIsDone(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for want, template := range map[string]spec.Resource{
		"resource.action":           {Action: "edit"},
		"unknown flag: --prune":     {Action: "apply", Flags: []string{"--prune"}},
		`--validate cannot be "no"`: {Action: "apply", Flags: []string{"--validate=no"}},
		"resource.failureCondition": {Action: "get", FailureCondition: "a >"},
		"a deleted object":          {Action: "delete", SuccessCondition: "a"},
		"needs a cluster":           {Action: "get"},
	} {
		if _, err := Run(t.Context(), &template, nil, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
