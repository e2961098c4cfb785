package references_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/services/orchestrator/internal/references"
)

func TestOnlyQuickExpressionsInKeysAreEvaluated(t *testing.T) {
	document := `[{"s3":{"key":"{{='quick'}}"}}, {"s3":{"key":"{{=len(1..3)}}"}}, {"s3":{"key":"{{ = len(1..4) }}"}}]`
	if keys := slices.Sorted(maps.Keys(references.InDefinition("uid", nil, []byte(document)))); !slices.Equal(keys, []string{"quick"}) {
		t.Errorf("the keys are %q", keys)
	}
}
