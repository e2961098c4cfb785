package scope

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// The intake looks an object up in the source of its namespace, or else in that of all namespaces.
func delivers(t *testing.T, s Scope, key crd.Key, set labels.Set) bool {
	selector, ok := s.Sources()[Source{key.Kind, key.Namespace}]
	if !ok {
		selector, ok = s.Sources()[Source{Kind: key.Kind}]
	}
	parsed, err := labels.Parse(selector)
	if err != nil {
		t.Fatal(err)
	}
	return ok && parsed.Matches(set)
}

func TestOnlyWhatArgoWouldNotRunIsTaken(t *testing.T) {
	const (
		nothing = iota
		labelled
		unlabelledToo
	)
	all, a, ab := []string{"*"}, []string{"a"}, []string{"a", "b"}
	for name, c := range map[string]struct {
		scope Scope
		// want is by namespace, and "" stands for a cluster template.
		want map[string]int
	}{
		"beside Argo":            {Scope{"us", a, nil, false}, map[string]int{"a": labelled, "b": nothing, "": nothing}},
		"one has moved":          {Scope{"us", ab, a, true}, map[string]int{"a": unlabelledToo, "b": labelled, "c": nothing, "": labelled}},
		"one of all has moved":   {Scope{"us", all, a, true}, map[string]int{"a": unlabelledToo, "b": labelled, "": labelled}},
		"no Argo, one namespace": {Scope{"us", a, all, false}, map[string]int{"a": unlabelledToo, "b": nothing, "": nothing}},
		"no Argo":                {Scope{"us", all, all, true}, map[string]int{"a": unlabelledToo, "": unlabelledToo}},
	} {
		for namespace, want := range c.want {
			key := crd.Key{Kind: spec.KindWorkflow, Namespace: namespace, Name: "x"}
			if namespace == "" {
				key.Kind = spec.KindClusterWorkflowTemplate
			}
			for _, object := range []struct {
				labels labels.Set
				taken  bool
			}{
				{labels.Set{spec.LabelInstanceID: "us"}, want >= labelled},
				{nil, want == unlabelledToo},
				{labels.Set{spec.LabelInstanceID: "argo"}, false},
				{labels.Set{spec.LabelInstanceID: ""}, false},
			} {
				if got := c.scope.Takes(key, object.labels); got != object.taken {
					t.Errorf("%s: %s with %q: taken is %v", name, key, object.labels, got)
				}
				if object.taken && !delivers(t, c.scope, key, object.labels) {
					t.Errorf("%s: no watch delivers %s with %q", name, key, object.labels)
				}
			}
		}
	}
}
