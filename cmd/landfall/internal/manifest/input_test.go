package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

func TestProblemsAreInOrderAndLeaveOutWhatFollowsFromAFieldThatDidNotLoad(t *testing.T) {
	var (
		unloadable  = spec.Problem{File: "b.yaml", Line: 9, Field: "spec.entrypoint", Message: "must be a string"}
		consequence = spec.Problem{File: "b.yaml", Line: 9, Field: "spec.entrypoint", Message: "is required"}
		warning     = spec.Problem{File: "b.yaml", Line: 2, Field: "kind", Message: "is deprecated", Warning: true}
		sameField   = spec.Problem{File: "b.yaml", Line: 2, Field: "kind", Message: "is not allowed"}
		otherFile   = spec.Problem{File: "a.yaml", Line: 9, Field: "spec.entrypoint", Message: "is required"}
	)
	in := Input{Loading: spec.Problems{unloadable, warning}}
	in.Add(spec.Problems{consequence, sameField, otherFile})
	if diff := cmp.Diff(spec.Problems{otherFile, warning, sameField, unloadable}, in.Problems()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyWorkflowsOfOneNameInOneNamespaceClash(t *testing.T) {
	var submissions []*Submission
	for i, id := range [][2]string{{"data", "report"}, {"web", "report"}, {"data", ""}, {"data", ""}, {"data", "report"}} {
		workflow := &spec.Workflow{}
		workflow.Namespace, workflow.Name = id[0], id[1]
		submissions = append(submissions, &Submission{Workflow: workflow, Document: &spec.Document{File: "all.yaml", Line: i + 1, Kind: spec.KindWorkflow}})
	}
	if problems := CheckNames(submissions); len(problems) != 1 || problems[0].Message != `the Workflow at all.yaml:1 is named "report" too` {
		t.Errorf("got %v", problems)
	}
}
