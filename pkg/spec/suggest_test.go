package spec_test

import (
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

func TestOnlyACloseNameIsSuggested(t *testing.T) {
	for _, test := range []struct {
		word, candidate string
		close           bool
	}{
		{"inputs.parameters.uri", "inputs.parameters.gsd", false},
		{"steps.one.outputs.result", "steps.two.outputs.result", false},
		{"workflow.parameters.a", "workflow.parameters.b", false},
		{"source-bucket-dev", "source-bucket-old", false},
		{"task-1", "task-2", false},
		{"inputs.parameters.uri", "inputs.parameters.url", true},
		{"inputs.parameter.uri", "inputs.parameters.uri", true},
		{"steps.frist.status", "steps.first.status", true},
		{"my_name", "my-name", true},
		{"workflow.parameters.A", "workflow.parameters.a", true},
	} {
		if got := spec.Suggest(test.word, slices.Values([]string{test.candidate})); (got != "") != test.close {
			t.Errorf("for %s, given %s: %q", test.word, test.candidate, got)
		}
	}
}
