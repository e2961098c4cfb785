package nodeselector_test

import (
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/argo/nodeselector"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestMatches(t *testing.T) {
	node := &landfallv1.Node{
		DisplayName: "approve", TemplateName: "gate", Phase: landfallv1.Phase_PHASE_RUNNING,
		ByReference: true, TemplateSource: &landfallv1.TemplateRevision{Name: "library"},
		Inputs: &landfallv1.Values{Parameters: []*landfallv1.Parameter{{Name: "env", Value: "live"}}},
	}
	for text, want := range map[string]bool{
		"":                                  true,
		"displayName=approve,phase=Running": true,
		"displayName=approve,phase=Failed":  false,
		"inputs.parameters.env.value!=test": true,
		"inputs.parameters.other.value=x":   false,
		"templateRef.name=library,templateRef.template=gate": true,
	} {
		selector, err := nodeselector.Parse(text)
		if err != nil || selector.Matches(node) != want {
			t.Errorf("%q: got %v, %v; want %v", text, selector.Matches(node), err, want)
		}
	}
}

func TestAnUnknownFieldIsRefused(t *testing.T) {
	if _, err := nodeselector.Parse("displayname=approve"); err == nil || !strings.Contains(err.Error(), "displayName") {
		t.Errorf("got %v, want an error that lists the fields", err)
	}
}
