package lint_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func FuzzWhatLoadsGetsTheSameProblemsEachTime(f *testing.F) {
	examples, err := filepath.Glob("../../../docs/examples/*.yaml")
	if err != nil || len(examples) == 0 {
		f.Fatalf("no examples: %v", err)
	}
	for _, example := range examples {
		text, err := os.ReadFile(example)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		documents, problems := spec.Load("f.yaml", text)
		for _, document := range documents {
			if document.Workflow == nil || problems.Refuse() {
				continue
			}
			if diff := cmp.Diff((lint.Options{}).Workflow(document.Workflow), (lint.Options{}).Workflow(document.Workflow)); diff != "" {
				t.Errorf("two runs of lint differ:\n%s", diff)
			}
		}
	})
}
