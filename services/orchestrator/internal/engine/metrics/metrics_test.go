package metrics_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/metrics"
)

func TestTake(t *testing.T) {
	var declared spec.Metrics
	if err := yaml.UnmarshalStrict([]byte(`prometheus: [
  {name: live, gauge: {value: "{{duration}}", realtime: true}}, {name: count, counter: {value: "1"}},
  {name: never, when: "{{duration}} > 9", counter: {value: "1"}}, {name: negative, counter: {value: "-1"}}]`), &declared); err != nil {
		t.Fatal(err)
	}
	for starting, want := range map[bool]string{
		true:  "[live 2.5 true] []",
		false: `[live 2.5 false count 1 false] [the metric negative: it cannot take the value "-1"]`,
	} {
		samples, failures := metrics.Take(&declared, starting, expression.Strings{"duration": "2.5"})
		var all []any
		for _, sample := range samples {
			all = append(all, sample.Name, sample.Value, sample.Live)
		}
		if got := fmt.Sprint(all, failures); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
