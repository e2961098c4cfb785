package artifactgc_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/artifactgc"
)

func stored(key, gc string) string {
	return fmt.Sprintf(`{"name": "out", "s3": {"key": %q}, "artifactGC": {%s}}`, key, gc)
}

func node(attempt string, definitions ...string) *orchestratorv1.NodeRecord {
	n := &landfallv1.Node{Outputs: &landfallv1.Values{}}
	if attempt != "" {
		n.Attempts = []*landfallv1.Attempt{{Id: attempt}}
	}
	for _, definition := range definitions {
		n.Outputs.Artifacts = append(n.Outputs.Artifacts, &landfallv1.Artifact{Definition: definition})
	}
	return &orchestratorv1.NodeRecord{Node: n}
}

func TestGarbageIsWhatANodeItselfStoredUnderAStrategy(t *testing.T) {
	early, late := stored("a", `"strategy": "OnWorkflowCompletion"`), stored("b", `"strategy": "OnWorkflowDeletion"`)
	inherited := node("old", early)
	inherited.Inherited = true
	items := artifactgc.Find([]*orchestratorv1.NodeRecord{
		node("1", early, late, stored("c", `"strategy": "Never"`), stored("d", ""), `{"s3": {"key": "e"}}`),
		node("2", early, `{"http": {"url": "f"}, "artifactGC": {"strategy": "OnWorkflowDeletion"}}`),
		node("", late), inherited,
	})
	if len(items) != 3 || items[0].Definition != early || !items[0].Early || items[1].Definition != late || items[1].Early || items[2].ID == items[0].ID {
		t.Errorf("got %+v", items)
	}
}

func helpers(t *testing.T, definitions ...string) []*spec.Workflow {
	owner := &spec.Workflow{}
	owner.Name, owner.Spec.ServiceAccountName = "haul", "crew"
	owner.Spec.Arguments.Parameters = []spec.Parameter{{Name: "account"}, {Name: "password"}}
	made, err := artifactgc.Deleters(&definition.Resolved{Workflow: owner}, definitions)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func TestEachIdentityGetsHelperWorkflowsOfBoundedSize(t *testing.T) {
	definitions := []string{stored("a", `"serviceAccountName": "purser"`), stored("b", `"podMetadata": {"labels": {"role": "mate"}}`), stored("0", "")}
	for i := range 1001 {
		definitions = append(definitions, stored(fmt.Sprint(i), ""))
	}
	var got []string
	for _, helper := range helpers(t, definitions...) {
		got = append(got, fmt.Sprint(helper.Spec.ServiceAccountName, " ", helper.Spec.PodMetadata != nil, " ", len(helper.Spec.Templates[0].Chore.Delete)))
	}
	if slices.Sort(got); !slices.Equal(got, []string{"crew false 1", "crew false 1000", "crew true 1", "purser false 1"}) {
		t.Errorf("got %q", got)
	}
}

func TestAHelperWorkflowKeepsOnlyTheParametersThatItUses(t *testing.T) {
	got := helpers(t, stored("a", `"serviceAccountName": "{{workflow.parameters.account}}"`))[0].Spec.Arguments.Parameters
	if len(got) != 1 || got[0].Name != "account" {
		t.Errorf("got %+v", got)
	}
}

func TestAKeyThatLooksLikeATagIsDeletedAsItIs(t *testing.T) {
	for _, key := range []string{"a/{{workflow.name}}/b", "{{{x}}}", "{{", "}}{{{{"} {
		helper, err := expression.SubstituteAll(helpers(t, stored(key, ""))[0].Spec.Templates[0].Chore, "", expression.Vars{})
		if err != nil || helper.Delete[0].S3.Key != key {
			t.Errorf("%q became %+v (%v)", key, helper, err)
		}
	}
}
